import type { ApiParameter } from '../../features/connections/api/endpoint.js';
import { encodingOf } from '../../features/connections/api/media-types.js';
import { objectOf, own, quote, type JsonObject } from '../../json/values.js';
import { flagOf, isSwagger, listOf, resolved, textOf } from './reading/document.js';
import { isFile } from './form-files.js';
import type { DocumentedOperation } from './operations.js';
import { schemaOfParameter, serializationOf, swaggerSerializationOf } from './parameters.js';

/** An operation's body, in the media type that its tool usually sends. */
export interface RequestBody {
  readonly contentType: string;
  readonly schema: JsonObject;
  /** Undefined if the document does not say. Most that are silent do need the body. */
  readonly required: boolean | undefined;
  /** How each field of a form is written. */
  readonly encoding: Readonly<Record<string, Pick<ApiParameter, 'style' | 'explode' | 'partType'>>>;
  /** The body in another media type, which may carry a file where this one cannot. */
  readonly other?: RequestBody;
}

const preferred = ['json', 'form', 'multipart', 'text', 'binary'];

function bestOf(types: readonly string[]): string | undefined {
  return preferred.map((encoding) => types.find((type) => encodingOf(type) === encoding)).find(Boolean);
}

/** The media type to send for one that the document lists, which may have a wildcard. */
function concrete(type: string, schema: JsonObject): string {
  if (!/^[\w.+*-]+\/[\w.+*-]+(;[ -~]*)?$/.test(type)) throw new Error(`its body's ${quote(type)} is not a media type.`);
  const encoding = encodingOf(type);
  if (/^multipart\//i.test(type) && encoding !== 'multipart')
    throw new Error(`its body is ${type}. Of the multipart types, only multipart/form-data can be sent.`);
  if (!type.includes('*')) return type;
  if (encoding === 'text') return 'text/plain';
  return isFile(schema) || !/^(\*|application)\//.test(type) ? 'application/octet-stream' : 'application/json';
}

function swaggerBody(
  document: JsonObject,
  { fields }: DocumentedOperation,
  parameters: readonly JsonObject[],
): RequestBody | undefined {
  const types = listOf(fields.consumes ?? document.consumes).map(textOf);
  const whole = parameters.find((one) => one.in === 'body');
  if (whole) {
    const schema = schemaOfParameter(document, whole);
    const contentType = concrete(bestOf(types) ?? 'application/json', schema);
    return { contentType, schema, required: flagOf(whole.required), encoding: {} };
  }
  const form = parameters.filter((one) => one.in === 'formData');
  if (form.length === 0) return undefined;
  const byName = <T>(read: (one: JsonObject) => T): Record<string, T> =>
    Object.fromEntries(form.map((one) => [textOf(one.name), read(one)]));
  const properties = byName((one) => schemaOfParameter(document, one));
  const required = form.filter((one) => flagOf(one.required)).map(({ name }) => name);
  const encodings = types.map(encodingOf);
  const isMultipart =
    Object.values(properties).some((one) => isFile(one) || isFile(objectOf(one.items))) ||
    (encodings.includes('multipart') && !encodings.includes('form'));
  return {
    contentType: isMultipart ? 'multipart/form-data' : 'application/x-www-form-urlencoded',
    schema: { type: 'object', properties, required },
    required: undefined,
    encoding: byName(swaggerSerializationOf),
  };
}

function fieldEncodingOf(how: JsonObject): RequestBody['encoding'][string] {
  const partType = textOf(how.contentType) || undefined;
  const isJson = encodingOf(partType ?? '') === 'json' && how.style === undefined;
  // Naming a style turns an object's default, which is JSON, off.
  const style = isJson ? 'json' : how.style === 'form' || flagOf(how.explode) ? 'form' : undefined;
  const serialization = serializationOf(how, 'query');
  return { ...serialization, style: serialization.style ?? style, partType };
}

function openApiBody(document: JsonObject, { fields }: DocumentedOperation): RequestBody | undefined {
  const { required, description, ...given } = resolved(document, fields.requestBody);
  const content = resolved(
    document,
    given.content ?? (given.schema === undefined ? {} : { 'application/json': given }),
  );
  const mediaOf = (type: string): JsonObject => resolved(document, own(content, type));
  function bodyAs(type: string): RequestBody {
    const media = mediaOf(type);
    const schema = schemaOfParameter(document, { schema: objectOf(media.schema), description });
    const encoding = Object.entries(resolved(document, media.encoding)).map(
      ([name, how]) => [name, fieldEncodingOf(objectOf(how))] as const,
    );
    return {
      contentType: concrete(type, schema),
      schema,
      required: flagOf(required),
      encoding: Object.fromEntries(encoding),
    };
  }
  const type = bestOf(Object.keys(content));
  if (type === undefined) return undefined;
  const mayCarryFile = (one: string): boolean =>
    encodingOf(one) === 'multipart' ||
    (encodingOf(one) === 'binary' && !/^multipart/i.test(one) && isFile(objectOf(objectOf(content[one]).schema)));
  const other = /json|form/.test(encodingOf(type)) ? bestOf(Object.keys(content).filter(mayCarryFile)) : undefined;
  return { ...bodyAs(type), other: other === undefined ? undefined : bodyAs(other) };
}

/** An operation's body, if it has one. Its schema is still in the document's dialect. */
export function requestBodyOf(
  document: JsonObject,
  operation: DocumentedOperation,
  parameters: readonly JsonObject[],
): RequestBody | undefined {
  // Either form counts in either version, as a document that was converted by hand often has the other's.
  const body = isSwagger(document)
    ? (swaggerBody(document, operation, parameters) ?? openApiBody(document, operation))
    : (openApiBody(document, operation) ?? swaggerBody(document, operation, parameters));
  if (!body) return undefined;
  if (['GET', 'HEAD'].includes(operation.method))
    throw new Error(`it is a ${operation.method} with a body, which fetch cannot send.`);
  return encodingOf(body.contentType) === 'binary' ? { ...body, schema: {} } : body;
}
