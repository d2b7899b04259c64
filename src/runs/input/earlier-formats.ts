// Formats 1 and 2 stored a run's input only as it was validated, and at most the digest of what was sent.
import { digest } from '../../json/identifiers.js';
import { objectOf } from '../../json/values.js';
import { unparsedKey } from '../../schema/library-marks.js';
import { hasLibrary } from '../../schema/origins.js';
import type { Run } from '../run.js';

/** The most JSON text that is digested in the search for what was sent. */
const mostSearched = 5_000_000;

/** Finds what was sent if a library did no more than fill in members, by leaving some out until the digest matches. */
function withoutDefaults(input: unknown, sentDigest: string): unknown {
  const members = Object.entries(objectOf(input));
  const tries = Math.min(2 ** members.length, 4096, Math.ceil(mostSearched / JSON.stringify(input).length));
  for (let leftOut = 0; leftOut < tries; leftOut++) {
    const candidate = Object.fromEntries(members.filter((_member, at) => Math.floor(leftOut / 2 ** at) % 2 === 0));
    if (digest(candidate) === sentDigest) return candidate;
  }
  return undefined;
}

/**
 * What may be validated again of such a run, or undefined if there is only a library's result, which must not be parsed
 * twice. A JSON Schema only fills in defaults, so its result will do. Format 1 had no libraries.
 */
export function sentOfEarlierFormat({ sentDigest }: Run, input: unknown, schema: object): unknown {
  if (unparsedKey in objectOf(input)) return objectOf(input)[unparsedKey];
  return sentDigest === undefined || !hasLibrary(schema) ? input : withoutDefaults(input, sentDigest);
}
