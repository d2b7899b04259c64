// The build makes these checks, and a bundle does not. There, a schema that the build did not see is not
// translated, and would fail them and stop the function: one of another app in the same files, for example.
import { objectOf } from '../json/values.js';
import { isBundle } from '../schema/built.js';
import { shapeOf } from '../schema/shape.js';

/** Throws unless a schema has `type: 'object'`. `opening` starts the message. */
export function checkObjectRoot(schema: object | undefined, opening: string): asserts schema is object {
  if (!isBundle && objectOf(schema).type !== 'object') throw new Error(`${opening} type: 'object' at the root.`);
}

/** Throws unless each parameter of a REST path is a distinct property of the input. */
export function checkPathParameters(parameters: readonly string[], input: object): void {
  if (isBundle) return;
  const stray = parameters.find((name, index) => !shapeOf(input).declares(name) || parameters.indexOf(name) < index);
  if (stray) throw new Error(`the path parameter {${stray}} must appear once, and be a property of the input schema.`);
}
