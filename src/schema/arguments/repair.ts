import type { App } from '../../core/definitions/app.js';
import type { Limits } from '../../core/limits.js';
import { isArray, isObject } from '../../json/values.js';
import { refusesBlank } from './blanks.js';
import { enoughErrors } from '../checks.js';
import { fromText } from './from-text.js';
import { shapeOf, type Shape } from '../shape.js';

/** Keys that clients are known to add to arguments. The model cannot remove what it did not write. */
const clientKeys = ['_meta', 'toolCallId'];

interface Settings {
  readonly app: Pick<App, 'clientArgumentKeys'>;
  readonly limits: Pick<Limits, 'nesting'>;
}

/** The state of one repair. */
interface Repair {
  readonly schema: object;
  readonly nesting: number;
  /** Leads to the value in hand. */
  readonly path: (string | number)[];
  /** How many more conversions of text may fail. Each failure costs an exception, and one already makes the input invalid. */
  failures: number;
  /** How many more levels may be walked to judge blanks. Each is judged from the root, so a deep one costs more. */
  levels: number;
}

function mendText(text: string, shape: Shape, repair: Repair): unknown {
  const value = fromText(text, shape, repair.nesting - repair.path.length);
  if (value === text && shape.types?.has('string') === false) repair.failures--;
  return value;
}

function isForbiddenBlank(name: string, member: unknown, repair: Repair): boolean {
  if (member !== null && member !== '') return false;
  repair.levels -= repair.path.length + 1;
  return repair.levels >= 0 && refusesBlank(repair.schema, [...repair.path, name], member);
}

function mendAt(step: string | number, given: unknown, shape: Shape | undefined, repair: Repair): unknown {
  repair.path.push(step);
  const value = mend(given, shape, repair);
  repair.path.pop();
  return value;
}

// Only what changes is copied, as a request's values can take a third of the heap.
function mend(given: unknown, shape: Shape | undefined, repair: Repair): unknown {
  if (!shape || repair.failures <= 0) return given;
  const value = typeof given === 'string' ? mendText(given, shape, repair) : given;
  if (isArray(value)) {
    const items = value.map((item, index) => mendAt(index, item, shape.item(index), repair));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isObject(value)) return value;
  let mended = value;
  for (const name of Object.keys(value)) {
    const member = value[name];
    const meansAbsent = isForbiddenBlank(name, member, repair) && !shape.requires(name);
    const meant = meansAbsent ? undefined : mendAt(name, member, shape.member(name), repair);
    if (meant === member) continue;
    if (mended === value) mended = { ...value };
    if (meansAbsent) Reflect.deleteProperty(mended, name);
    else mended[name] = meant;
  }
  return mended;
}

/**
 * Mends the slips that models and clients make: JSON sent as a string where the schema forbids strings, null or ""
 * for an optional field that forbids it, and the client's own keys. It guesses nothing else, and the result is
 * validated.
 */
export function repairArguments(input: unknown, schema: object, settings: Settings): unknown {
  const repair: Repair = {
    schema,
    nesting: settings.limits.nesting,
    path: [],
    failures: enoughErrors,
    levels: 200_000,
  };
  return withoutClientKeys(mend(input, shapeOf(schema), repair), schema, settings);
}

/** Drops the keys that a client adds by itself, unless the schema declares them. */
export function withoutClientKeys(input: unknown, schema: object, { app }: Settings): unknown {
  if (!isObject(input)) return input;
  const isStray = (name: string): boolean => Object.hasOwn(input, name) && !shapeOf(schema).declares(name);
  const stray = [...clientKeys, ...(app.clientArgumentKeys ?? [])].filter(isStray);
  return stray.length === 0
    ? input
    : Object.fromEntries(Object.entries(input).filter(([name]) => !stray.includes(name)));
}

/** The arguments of a call that sent them all as one JSON string. */
export function argumentsFromText(text: string, schema: object, { limits }: Settings): unknown {
  return fromText(text.trim() || '{}', shapeOf(schema), limits.nesting);
}
