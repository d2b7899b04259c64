import { approvalPages, runNamedBy } from '../id.js';

/** Where in the inbox a visitor is. It travels through an approval's page, so that they come back there. */
export interface Place {
  readonly search?: string;
  /** The approval after which the page starts. */
  readonly from?: string;
  readonly row?: string;
}

/** The most characters of a search, which travels in URLs. */
export const searchLength = 100;

/** The place that a query names. */
export function placeIn(query: URLSearchParams): Place {
  const from = query.get('from') ?? '';
  const search = query.get('search')?.trim().slice(0, searchLength);
  const row = /^\d{1,3}$/.exec(query.get('row') ?? '')?.[0];
  return { search: search === '' ? undefined : search, from: runNamedBy(from) && from, row };
}

/** A place as the end of a URL, with its `?`. */
export function queryOf(place: Place): string {
  const given = Object.entries<string | undefined>({ ...place }).filter(
    (pair): pair is [string, string] => pair[1] !== undefined,
  );
  return given.length === 0 ? '' : `?${new URLSearchParams(given).toString()}`;
}

/** The inbox at a place. Once a row's approval is decided, the next one has its number. */
export function inboxAt({ row, ...page }: Place): string {
  return `${approvalPages.inbox}${queryOf(page)}${row === undefined ? '' : `#row-${row}`}`;
}
