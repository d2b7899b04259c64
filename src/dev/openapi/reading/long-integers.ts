import type { Place } from '../../../features/connections/api/endpoint.js';
import { listOf } from './document.js';
import type { JsonObject } from '../../../json/values.js';
import { typesOf } from '../../../schema/subschemas.js';
import { kebabCase } from '../names.js';
import type { Field } from '../parameters.js';
import { mapPlaces, placesOf } from '../schemas/places.js';

/** Many documents give no format, so the name of an id or a cursor must do. */
const idName = /(^|[^a-z])(ids?|cursor|since|after|before|marker|token)$/;

/** Whether a schema allows whole numbers that JavaScript would round. */
function isLong(schema: JsonObject, name: string): boolean {
  const { format, maximum = schema.exclusiveMaximum } = schema;
  const types = typesOf(schema);
  if (!types.includes('integer') && !types.includes('number')) return false;
  if (listOf(schema.enum).length > 0 || 'const' in schema || Number(maximum) <= Number.MAX_SAFE_INTEGER) return false;
  return format === 'int64' || (format === undefined && (maximum !== undefined || idName.test(kebabCase(name))));
}

/** The pattern of a whole number as text. It cannot hold every lower bound, and then takes only what is long. */
function digitsOf({ minimum, exclusiveMinimum }: JsonObject): string {
  const least = Number(minimum ?? Number(exclusiveMinimum) + 1);
  if (least > 1) return '^[1-9][0-9]{15,19}$';
  return least === 1 ? '^[1-9][0-9]{0,19}$' : `^(0|${least === 0 ? '' : '-?'}[1-9][0-9]{0,19})$`;
}

const overlap = (a: Place, b: Place): boolean =>
  a.length === b.length && a.every((step, index) => step === b[index] || step === '*' || b[index] === '*');

/** A field that takes each long whole number as text too, which is how a result shows one. */
export function withLongIntegers(field: Field): Field {
  const { parameter, schema } = field;
  const texts = placesOf(schema, (one) => typesOf(one).includes('string'));
  // Where the API takes text as well, text is sent as text.
  const takesText = (one: JsonObject, place: Place): boolean =>
    isLong(one, place.findLast((step) => step !== '*') ?? parameter.name) &&
    !texts.some((text) => overlap(text, place));
  const integers = placesOf(schema, takesText);
  if (integers.length === 0) return field;
  const widened = mapPlaces(schema, (one, place) =>
    takesText(one, place) ? { ...one, type: [...typesOf(one), 'string'], pattern: digitsOf(one) } : one,
  );
  const all = [...(parameter.integers ?? []), ...integers];
  return { ...field, schema: widened, parameter: { ...parameter, integers: all } };
}
