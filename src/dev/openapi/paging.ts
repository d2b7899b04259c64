import { typesOf } from '../../schema/subschemas.js';
import type { Field } from './parameters.js';
import { placesOf } from './schemas/places.js';
import { nullable } from './schemas/portable.js';

const cursorName = /cursor|marker|continuation|page.?(info|token)|next.?token|^(starting.?)?after$/i;

/** A query's field with what `callApi` needs to read it from the link to a next page. */
export function withTypeInLink(field: Field): Field {
  const { parameter, schema } = field;
  if (parameter.in !== 'query') return field;
  const has = (deepest: number, ...types: string[]): boolean =>
    placesOf(
      schema,
      (one, place) => place.length <= deepest && typesOf(one).some((type) => types.includes(String(type))),
    ).length > 0;
  const inLink = has(0, 'array') ? 'list' : has(0, 'boolean') ? 'boolean' : undefined;
  const numeric = has(inLink === 'list' ? 1 : 0, 'integer', 'number') || undefined;
  return { ...field, parameter: { ...parameter, numeric, inLink } };
}

/** Lets the query's arguments be null, which is how `nextPage` leaves out those that a link with a cursor drops. */
export function droppable(fields: readonly Field[], documentsLink: boolean): Field[] {
  const isPaged =
    documentsLink || fields.some(({ parameter }) => parameter.in === 'query' && cursorName.test(parameter.name));
  return fields.map((field) =>
    isPaged && field.parameter.in === 'query' && (documentsLink || !field.required)
      ? { ...field, schema: nullable(field.schema) }
      : field,
  );
}
