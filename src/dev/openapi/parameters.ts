import type { ApiParameter } from '../../features/connections/api/endpoint.js';
import { isArray, objectOf, own, quote, type JsonObject } from '../../json/values.js';
import { brokenReference, flagOf, isSwagger, listOf, resolved, textOf } from './reading/document.js';
import type { DocumentedOperation } from './operations.js';
import { holdsKey, requirementsOf, schemesOf } from './security.js';

/** One value that a request carries: how it is sent, and its schema. */
export interface Field {
  readonly parameter: ApiParameter & { readonly name: string };
  readonly schema: JsonObject;
  readonly required: boolean;
  /** Whether its value is the caller's, so that it is no argument. */
  readonly isBound?: boolean;
}

type Serialization = Pick<ApiParameter, 'style' | 'explode'>;

/** The styles that each location allows, its default first. */
const styles: Readonly<Record<string, readonly ApiParameter['style'][]>> = {
  path: ['simple', 'label', 'matrix'],
  query: ['form', 'spaceDelimited', 'pipeDelimited', 'deepObject'],
  header: ['simple'],
  cookie: ['form'],
};

const collectionFormats: Readonly<Record<string, ApiParameter['style']>> = {
  ssv: 'spaceDelimited',
  tsv: 'tabDelimited',
  pipes: 'pipeDelimited',
};

/** Headers that carry the credential, frame the request, or can send it elsewhere. No argument may set one. */
const ownHeaders =
  /^(accept(-encoding)?|(proxy-)?authorization|connection|content-(type|length)|cookie|expect|forwarded|host|keep-alive|te|trailer|transfer-encoding|upgrade|x-forwarded-.*|x-(http-)?method(-override)?|x-(original|rewrite)-url)$/i;

/** How an OpenAPI 3 parameter or form field is written, leaving out what is the default. */
export function serializationOf(fields: JsonObject, location: string): Serialization {
  const [usual, ...others] = own(styles, location) ?? [];
  const style = others.find((name) => name === fields.style);
  if (style === undefined && fields.style !== undefined && fields.style !== usual)
    throw new Error(`it has the style ${quote(fields.style)} in the ${location}, which OpenAPI does not allow.`);
  const explode = flagOf(fields.explode);
  return { style, explode: explode === ((style ?? usual) === 'form') || style === 'deepObject' ? undefined : explode };
}

/** How a Swagger parameter is written. */
export function swaggerSerializationOf({ type, collectionFormat, in: location }: JsonObject): Serialization {
  if (type !== 'array' || collectionFormat === 'multi') return {};
  const style = own(collectionFormats, textOf(collectionFormat));
  if (style) return { style };
  return location === 'query' || location === 'formData' ? { explode: false } : {};
}

/** Whether a parameter holds the credential, which the connection adds and a model must never be asked for. */
function isCredential(document: JsonObject, parameter: JsonObject): boolean {
  const { name, description } = parameter;
  const schemes = [...schemesOf(document).values()];
  // Slack lists its bearer token as a parameter of each operation.
  const isToken = /^(access_)?token$/.test(textOf(name)) && /^auth\w* token/i.test(textOf(description));
  return schemes.some((scheme) => holdsKey(scheme, parameter)) || (isToken && schemes.length > 0);
}

/** An operation's parameters and its path's, as they are declared. */
export function declaredParametersOf(document: JsonObject, { fields, pathFields }: DocumentedOperation): JsonObject[] {
  return [pathFields.parameters, fields.parameters].flatMap((list) => {
    const { $ref, ...rest } = objectOf(list);
    if (typeof $ref === 'string') throw brokenReference($ref);
    if (!isArray(list) && Object.keys(rest).length > 0) throw new Error('its parameters are not a list.');
    // An item that referred to a file of several parameters is now a list itself.
    return listOf(list)
      .flat()
      .map((one) => resolved(document, one));
  });
}

/** An operation's parameters, without those that Gatehouse or the connection sets. A key that is bound is a parameter. */
export function parametersOf(
  document: JsonObject,
  operation: DocumentedOperation,
  isBound: (name: string) => boolean,
): JsonObject[] {
  const needed = requirementsOf(document, operation).flatMap(Object.keys);
  const keys = needed
    .map((name) => objectOf(schemesOf(document).get(name)))
    .filter(({ name }) => isBound(textOf(name)));
  const all = [
    ...keys.map(({ name, in: location }) => ({ name, in: location })),
    ...declaredParametersOf(document, operation),
  ];
  const keyOf = ({ name, in: location }: JsonObject): string =>
    `${textOf(location)} ${location === 'header' ? textOf(name).toLowerCase() : textOf(name)}`;
  const isOwnHeader = (one: JsonObject): boolean => one.in === 'header' && ownHeaders.test(textOf(one.name));
  const distinct = new Map(all.map((one) => [keyOf(one), one]));
  return [...distinct.values()].filter(
    (one) => !isOwnHeader(one) && (isBound(textOf(one.name)) || !isCredential(document, one)),
  );
}

/** A parameter's schema, with the parameter's description. In Swagger a parameter is its own schema, as it is in
 * many a document that was converted from that. */
export function schemaOfParameter(document: JsonObject, fields: JsonObject): JsonObject {
  const [media] = Object.values(objectOf(fields.content));
  const schema = objectOf(
    fields.schema ?? resolved(document, media).schema ?? (isSwagger(document) || 'type' in fields ? fields : {}),
  );
  const description = textOf(fields.description);
  return description === '' ? schema : { ...schema, description };
}

function fieldOf(document: JsonObject, fields: JsonObject): Field {
  const name = textOf(fields.name);
  const location = (['path', 'query', 'header', 'cookie'] as const).find((one) => one === fields.in);
  if (name === '' || !location) throw new Error(`its parameter ${quote(fields.name)} needs a name and a known "in".`);
  if (location === 'header' && !/^[\w!#$%&'*+.^`|~-]+$/.test(name))
    throw new Error(`its parameter ${quote(name)} is not the name of a header.`);
  // Azure's documents have an extension for it.
  const allowReserved =
    (location === 'path' && flagOf(fields.allowReserved ?? fields['x-ms-skip-url-encoding'])) || undefined;
  const isJson = Object.keys(objectOf(fields.content)).some((type) => type.includes('json'));
  const how = isSwagger(document) ? swaggerSerializationOf(fields) : serializationOf(fields, location);
  return {
    parameter: { in: location, name, ...(isJson ? { style: 'json' } : how), allowReserved },
    schema: schemaOfParameter(document, fields),
    required: location === 'path' || flagOf(fields.required) === true,
  };
}

/** The fields of a request's path, query, headers and cookies. A placeholder that is not declared is taken as text. */
export function parameterFields(document: JsonObject, path: string, parameters: readonly JsonObject[]): Field[] {
  const declared = parameters.filter((one) => one.in !== 'body' && one.in !== 'formData');
  const placeholders = new Map([...path.matchAll(/\{(\+?)([^{}]+)\}/g)].map(([, plus, name]) => [name, plus === '+']));
  const inPath = [...placeholders].map(([name, isReserved]) => {
    const given = declared.find((one) => one.in === 'path' && textOf(one.name).replace(/^\+/, '') === name);
    return {
      ...(given ?? { in: 'path', schema: { type: 'string' } }),
      name,
      ...(isReserved && { allowReserved: true }),
    };
  });
  return [...inPath, ...declared.filter((one) => one.in !== 'path')].map((one) => fieldOf(document, one));
}
