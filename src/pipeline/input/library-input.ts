// The input of a definition whose schema came from a library such as zod. Loaded only by a call of one.
//
// The pipeline digests, copies and stores a call's input as JSON. A library's result is usually JSON, or JSON with dates,
// and then it is the input: its defaults and refinements are settled once for the whole run. Any other result, such as one
// with a `Set`, travels as the JSON that it was made from, and is made again in each round. A round in which it comes
// out differently fails, so that what runs is what was checked and approved.
import { isMap, isSet } from 'node:util/types';
import { isDurable } from '../../catalog/entry.js';
import { faults } from '../../core/problems.js';
import { digest } from '../../json/identifiers.js';
import { isArray, isObject, objectOf, throughJson, type JsonObject } from '../../json/values.js';
import { datesKey, resultDigestKey, unparsedKey } from '../../schema/library-marks.js';
import { parseWithLibrary } from '../../schema/library.js';
import type { Call } from '../call.js';
import { replayRecord } from '../context/step-result.js';
import { invalidInput } from './invalid-input.js';

const results = new WeakMap<object, unknown>();

const isMarked = (input: unknown): input is JsonObject =>
  isObject(input) && (Object.hasOwn(input, datesKey) || Object.hasOwn(input, unparsedKey));

/** The paths of a value's dates, or undefined if it holds anything else that JSON does not. */
function datesIn(root: unknown, nesting: number): string[][] | undefined {
  const dates: string[][] = [];
  const path: string[] = [];
  function isHeldAt(key: string, value: unknown): boolean {
    path.push(key);
    const held = isHeld(value);
    path.pop();
    return held;
  }
  function isHeld(value: unknown): boolean {
    if (typeof value === 'number') return Number.isFinite(value);
    if (value === null || typeof value !== 'object')
      return value === null || ['string', 'boolean'].includes(typeof value);
    if (path.length === nesting) return false;
    if (isArray(value)) return value.every((item, index) => isHeldAt(String(index), item));
    const prototype = Object.getPrototypeOf(value) as object | null;
    if (prototype === null || Object.getPrototypeOf(prototype) === null)
      return Object.entries(value).every(([key, member]) => member === undefined || isHeldAt(key, member));
    // By name, as a date may come from another realm. A subclass would not come back as itself.
    if (prototype.constructor.name !== 'Date') return false;
    dates.push([...path]);
    // The mark needs a place beside the result's members, so the result must be a plain object.
    return path.length > 0 && isObject(root);
  }
  return isHeld(root) ? dates : undefined;
}

/** The digest of a result as JSON would write it, with its bigints and the members of its sets and maps. */
function digestOf(result: unknown): string {
  const seen = new Set<object>();
  function asJson(_key: string, value: unknown): unknown {
    if (typeof value === 'bigint') return String(value);
    if (typeof value !== 'object' || value === null) return value;
    // A result may be circular.
    if (seen.has(value)) return undefined;
    seen.add(value);
    return isSet(value) || isMap(value) ? [...value] : value;
  }
  return digest(JSON.stringify([result], asJson));
}

async function parse({ entry, invocation }: Call, json: unknown): Promise<unknown> {
  const parsed = await parseWithLibrary(json, entry.input ?? {});
  if ('errors' in parsed) throw invalidInput(parsed.errors, invocation.runtime.catalog.limits);
  return parsed.value;
}

/** Runs the library's own validation on JSON that ajv has passed, and gives the call's input. Throws the problem. */
export async function admitWithLibrary(call: Call, json: unknown): Promise<unknown> {
  const result = await parse(call, json);
  // A caller's own key must not pass for a mark.
  const dates = isMarked(result) ? undefined : datesIn(result, call.invocation.runtime.catalog.limits.nesting);
  if (dates?.length === 0) return result;
  const input = dates
    ? { ...objectOf(throughJson(result)), [datesKey]: dates }
    : { [unparsedKey]: json, ...(isDurable(call.entry) && { [resultDigestKey]: digestOf(result) }) };
  results.set(input, result);
  return input;
}

async function remake(call: Call, input: JsonObject): Promise<unknown> {
  const { [datesKey]: dates, ...value } = input;
  if (dates) return replayRecord({ value, dates: dates as string[][] });
  const result = await parse(call, input[unparsedKey]);
  if (resultDigestKey in input && input[resultDigestKey] !== digestOf(result)) {
    throw faults.replayMismatch(
      'Its schema has made another value of the input than when the call began. A transform or a default must give the same each time.',
    );
  }
  return result;
}

/** The library's result that a call's input stands for. */
export async function libraryResultOf(call: Call, input: unknown): Promise<unknown> {
  if (!isMarked(input)) return input;
  if (!results.has(input)) results.set(input, await remake(call, input));
  return results.get(input);
}

/** Runs a `check` on a result that a run stores in another form. Throws if it changes that, as the handler would not see it. */
export async function leavingUnchanged<T>(result: unknown, check: () => T | Promise<T>): Promise<T> {
  const before = digestOf(result);
  const checked = await check();
  if (digestOf(result) === before) return checked;
  throw new Error('check changed the input, which a run cannot keep. Make that change in a transform of the schema.');
}
