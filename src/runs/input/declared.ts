// Which members of an input its schema declares. An open schema accepts a member that was renamed, so only this shows
// that a handler has stopped reading it.
import { isArray, isObject, pointerTo } from '../../json/values.js';
import { shapeOf, type Shape } from '../../schema/shape.js';

/** The members of all the objects at one place of an input. In `path`, `*` stands for any index or undeclared key. */
interface Place {
  readonly path: string;
  readonly shape: Shape;
  readonly names: readonly string[];
}

function grouped<Key>(pairs: readonly (readonly [Key, unknown])[]): Map<Key, unknown[]> {
  const groups = new Map<Key, unknown[]>();
  for (const [key, value] of pairs) (groups.get(key) ?? groups.set(key, []).get(key))?.push(value);
  return groups;
}

/** All values at one place are walked together, so that a list of many objects asks its schema once for each name. */
function* placesIn(values: readonly unknown[], shape: Shape | undefined, path: string): Generator<Place> {
  if (!shape) return;
  const items = values.filter(isArray).flatMap((list) => list.map((item, index) => [shape.item(index), item] as const));
  for (const [itemShape, same] of grouped(items)) yield* placesIn(same, itemShape, `${path}/*`);
  const members = grouped(values.filter(isObject).flatMap((object) => Object.entries(object)));
  if (members.size === 0) return;
  const names = [...members.keys()];
  yield { path, shape, names };
  for (const [name, same] of members)
    if (shape.declares(name)) yield* placesIn(same, shape.member(name), path + pointerTo(name));
  const others = names.filter((name) => !shape.declares(name));
  const [other] = others;
  if (other === undefined) return;
  const otherValues = others.flatMap((name) => members.get(name) ?? []);
  yield* placesIn(otherValues, shape.member(other), `${path}/*`);
}

/** The paths of the input's members that the schema declares. */
export function declaredIn(input: unknown, schema: object): string[] {
  const paths = [...placesIn([input], shapeOf(schema), '')].flatMap(({ path, shape, names }) =>
    names.filter((name) => shape.declares(name)).map((name) => path + pointerTo(name)),
  );
  return [...new Set(paths)];
}

/** A member that looks renamed: the schema does not declare it, but does declare one beside it that the input lacks. */
export function seemingRenameIn(input: unknown, schema: object): string | undefined {
  for (const { path, shape, names } of placesIn([input], shapeOf(schema), '')) {
    const stray = names.find((name) => !shape.declares(name));
    if (stray !== undefined && shape.names().some((name) => !names.includes(name))) return path + pointerTo(stray);
  }
  return undefined;
}
