import { encodingOf } from '../../features/connections/api/media-types.js';
import { isObject, objectOf, own, type JsonObject } from '../../json/values.js';
import { typesOf } from '../../schema/subschemas.js';
import { listOf, textOf } from './reading/document.js';
import { bytesSchema, hasFile, withFieldsOfAll, withFileSchemas } from './form-files.js';
import type { Field } from './parameters.js';
import type { RequestBody } from './request-body.js';

function formField(body: RequestBody, name: string, schema: JsonObject): Omit<Field, 'required'> {
  const encoding = encodingOf(body.contentType);
  const parameter = { in: 'body', name } as const;
  if (encoding === 'json') return { parameter, schema };
  const { partType: documented, ...how } = own(body.encoding, name) ?? {};
  if (encoding !== 'multipart') return { parameter: { ...parameter, ...how }, schema };
  const files = withFileSchemas(schema, documented);
  // A list of types, or a wildcard, leaves the choice to the caller. The other two are what a part gets by itself.
  const isPlain = /[*,]|^(text\/plain|application\/(json|octet-stream))$/.test(documented ?? '*');
  const partType = isPlain && !(files && documented && !/[*,]/.test(documented)) ? undefined : documented;
  return { parameter: { ...parameter, ...(files ? { style: 'file' } : how), partType }, schema: files ?? schema };
}

/** Whether a body's properties say all that there is to say, so that each can be an argument of its own. */
function isFlat({ contentType, required }: RequestBody, schema: JsonObject): boolean {
  const { properties, additionalProperties = false } = schema;
  const names = Object.keys(objectOf(properties));
  if (!isObject(properties) || typesOf(schema).some((type) => type !== 'object' && type !== 'null')) return false;
  // A form's fields have styles, and a file must be an argument of its own.
  if (encodingOf(contentType) !== 'json') return names.length > 0;
  const needed = listOf(schema.required);
  const rules = /^(allOf|anyOf|oneOf|not|if|patternProperties|m..Properties|dependent.*)$/;
  return (
    (names.length > 0 ? additionalProperties === false : schema.additionalProperties === false) &&
    !Object.keys(schema).some((keyword) => rules.test(keyword)) &&
    needed.every((name) => names.includes(String(name))) &&
    (required !== false || needed.length === 0)
  );
}

/** A body as fields: one for each property, or one for all of it. `given` is its tidy schema. */
export function bodyFields(body: RequestBody, given: JsonObject): Field[] {
  const encoding = encodingOf(body.contentType);
  const whole = (schema: JsonObject, style?: 'file'): Field[] => [
    { parameter: { in: 'whole-body', name: 'body', style }, schema, required: body.required === true },
  ];
  if (encoding === 'binary') return whole(bytesSchema);
  if (encoding === 'text')
    return whole({
      type: 'string',
      description: `${textOf(given.description)} The body, as ${body.contentType}.`.trim(),
    });
  const schema = encoding === 'multipart' ? withFieldsOfAll(given) : given;
  if (isFlat(body, schema)) {
    // A form may require a field that it does not describe.
    const stray = Object.fromEntries(listOf(schema.required).map((name) => [String(name), { type: 'string' }]));
    const properties = objectOf(schema.properties);
    return Object.entries({ ...properties, ...stray, ...properties }).map(([name, property]) => ({
      ...formField(body, name, objectOf(property)),
      required: listOf(schema.required).includes(name),
    }));
  }
  // Many servers take a body of `null` for none.
  const types = typesOf(schema).filter((type) => type !== 'null');
  if (encoding !== 'multipart') return whole(types.length === 1 ? { ...schema, type: types[0] } : schema);
  // The fields' names are the caller's to choose, and any may be a file.
  const member = objectOf(schema.additionalProperties);
  return whole({ type: 'object', additionalProperties: withFileSchemas(member) ?? member }, 'file');
}

/** The fields of a body, and those of another form of it that can carry a file. Giving one of those chooses that form. */
export function withFileFields(usual: readonly Field[], other: RequestBody, schema: JsonObject): Field[] {
  if (
    !hasFile(schema) &&
    !Object.values(other.encoding).some(({ partType }) => encodingOf(partType ?? 'text/') === 'binary')
  )
    return [...usual];
  const others = bodyFields(other, schema);
  const twinOf = ({ parameter }: Field, fields: readonly Field[]): Field | undefined =>
    fields.find(
      ({ parameter: one }) =>
        one.in === 'body' &&
        parameter.in === 'body' &&
        one.name === parameter.name &&
        one.style !== 'file' &&
        parameter.style !== 'file',
    );
  const shared = usual.map((field) => {
    const twin = twinOf(field, others);
    return {
      ...field,
      parameter: { ...twin?.parameter, ...field.parameter },
      required: field.required && twin?.required === true,
    };
  });
  const added = others
    .filter((field) => !twinOf(field, usual))
    .map((field) => {
      const name = field.parameter.in === 'whole-body' ? 'bytes' : field.parameter.name;
      return { ...field, parameter: { ...field.parameter, name, bodyType: other.contentType }, required: false };
    });
  return [...shared, ...added];
}
