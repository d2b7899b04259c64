import { objectOf, type JsonObject } from '../../json/values.js';
import { isBound, type Decisions } from './bindings.js';
import { flagOf, textOf } from './reading/document.js';
import type { DocumentedOperation } from './operations.js';
import { declaredParametersOf } from './parameters.js';
import { canFollow, holdsKey, requirementsOf, schemesOf } from './security.js';
import { serversOf } from './servers.js';

/** The server, and the security schemes used at once, that one connection has. */
export interface Reach {
  readonly server: string;
  readonly schemes: readonly string[];
}

/** What decides an operation's reach, besides the document. */
export interface Wishes {
  readonly security?: string;
  readonly decisions: Decisions;
}

/** The sets of schemes of which an operation needs one. A key that it requires as a parameter is in each. */
function needsOf(document: JsonObject, operation: DocumentedOperation, { decisions }: Wishes): string[][] {
  const schemes = schemesOf(document);
  const required = declaredParametersOf(document, operation).filter((one) => flagOf(one.required));
  const listed = requirementsOf(document, operation).map(Object.keys);
  const keys = [...schemes.keys()].filter(
    (name) => required.some((one) => holdsKey(objectOf(schemes.get(name)), one)) && !listed.flat().includes(name),
  );
  const isSecret = (name: string): boolean => !isBound(decisions, textOf(schemes.get(name)?.name));
  return (listed.length > 0 ? listed : [[]]).map((names) => {
    const added = canFollow(document, [...names, ...keys]) ? keys : [];
    return [...names, ...added].filter(isSecret).sort();
  });
}

/** The reaches that serve an operation. Throws if no connection can have one. */
function reachesOf(document: JsonObject, operation: DocumentedOperation, wishes: Wishes): Reach[] {
  const { security } = wishes;
  const needs = needsOf(document, operation, wishes);
  const usable = needs
    .filter((names) => canFollow(document, names))
    .sort((a, b) => Number(a.length === 0) - Number(b.length === 0));
  const sets = security === undefined ? usable : [usable.find((names) => names.includes(security)) ?? [security]];
  if (sets.length > 0)
    return serversOf(document, operation, wishes.decisions).flatMap((server) =>
      sets.map((schemes) => ({ server, schemes })),
    );
  const needed = needs.map((names) => names.join(' and ')).join(', or ');
  throw new Error(
    `it needs the security scheme ${needed}, which no connection can follow. Choose one with --security.`,
  );
}

/** The reach that serves the most of these operations. Of an operation's servers only the first counts. */
export function commonestReach(
  document: JsonObject,
  operations: readonly DocumentedOperation[],
  wishes: Wishes,
): Reach | undefined {
  const reaches = operations.flatMap((operation) => {
    try {
      const all = reachesOf(document, operation, wishes);
      return all.filter(({ server }) => server === all[0]?.server);
    } catch {
      return [];
    }
  });
  const server = commonest(reaches.map((one) => one.server));
  if (server === undefined) return undefined;
  const here = reaches.filter((one) => one.server === server && one.schemes.length > 0);
  const schemes = commonest(here.map((one) => one.schemes.join()));
  return here.find((one) => one.schemes.join() === schemes) ?? { server, schemes: [] };
}

function commonest(values: readonly string[]): string | undefined {
  const counts = new Map<string, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0];
}

/** The first of the known reaches that serves an operation, or else a new one. */
export function reachOf(
  document: JsonObject,
  operation: DocumentedOperation,
  known: readonly Reach[],
  wishes: Wishes,
): Reach {
  const wanted = reachesOf(document, operation, wishes);
  const serves = ({ server, schemes }: Reach): boolean =>
    wanted.some((one) => one.server === server && one.schemes.every((name) => schemes.includes(name)));
  return known.find(serves) ?? wanted[0] ?? { server: '', schemes: [] };
}
