import type { Catalog } from '../core/catalog.js';
import { fromText } from '../core/from-text.js';
import { isArray, isObject } from '../core/json.js';
import { shapeOf, type Shape } from '../core/schema-shape.js';

/** Keys that clients are known to add to arguments. The model cannot remove what it did not write. */
const clientKeys = ['_meta', 'toolCallId'];

function mend(given: unknown, shape: Shape | undefined, depthLeft: number): unknown {
  if (!shape) return given;
  const value = typeof given === 'string' ? fromText(given, shape, depthLeft) : given;
  if (isArray(value)) return value.map((item, index) => mend(item, shape.item(index), depthLeft - 1));
  if (!isObject(value)) return value;
  const members = Object.entries(value).flatMap(([name, member]): [string, unknown][] => {
    const inner = shape.member(name);
    const meansAbsent = member === null && inner?.types?.has('null') === false && !shape.requires(name);
    return meansAbsent ? [] : [[name, mend(member, inner, depthLeft - 1)]];
  });
  return Object.fromEntries(members);
}

/**
 * Mends the slips that models and clients make: JSON sent as a string where the schema forbids strings, null for an
 * optional field that cannot be null, and the client's own keys. It guesses nothing else, and the result is validated.
 */
export function repairArguments(input: unknown, schema: object, { app, limits }: Catalog): unknown {
  const shape = shapeOf(schema);
  const mended = mend(input, shape, limits.nesting);
  if (!isObject(mended)) return mended;
  const stray = [...clientKeys, ...(app.clientArgumentKeys ?? [])].filter((name) => !shape.declares(name));
  return Object.fromEntries(Object.entries(mended).filter(([name]) => !stray.includes(name)));
}
