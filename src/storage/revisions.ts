// A write whose reply was lost may have been made, and then overwritten. So that its writer can still find out, the
// revision of a conditional write starts with a tag of its own, and goes on with those of the writes before it.
import type { Item } from '../core/ports.js';
import { randomId } from '../json/identifiers.js';

const tagLength = 12;
const longestRevision = 8 * tagLength;

/** The revision for a write that replaces `expected`, or for one that is not conditional on a revision. */
export function revisionAfter(expected: string | null | undefined): string {
  return expected ? (randomId().slice(0, tagLength) + expected).slice(0, longestRevision) : randomId();
}

/** Whether a conditional write was made, by the item that is stored now. Undefined if that has changed too often to tell. */
export function wasWritten({ revision }: Item, expected: string | null, stored: Item | undefined): boolean | undefined {
  if (!stored) return undefined;
  const descendsFrom = (earlier: string): boolean => stored.revision.includes(earlier.slice(0, tagLength));
  if (descendsFrom(revision)) return true;
  // A flag ends an item's history, whatever came just before it.
  const showsAllSince = expected === null ? stored.revision.length < longestRevision : descendsFrom(expected);
  return showsAllSince || stored.flagged ? false : undefined;
}
