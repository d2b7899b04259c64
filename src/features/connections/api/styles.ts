// OpenAPI 3.1.1, "Style Examples", which follows RFC 6570.
import { isArray, isObject } from '../../../json/values.js';
import type { Argument } from './endpoint.js';

/** A name and a value, both percent-encoded. */
export type Pair = readonly [name: string, value: string];

/** Percent-encodes all but the unreserved characters of RFC 3986. */
export function encode(text: string): string {
  const escape = (character: string): string => `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, escape);
}

/** Like `encode`, but keeps the reserved characters that neither end a path nor start a segment's parameters. */
export function encodeReserved(text: string): string {
  return encode(text).replace(/%(2[146789ABCF]|3[AD]|40)/g, decodeURIComponent);
}

/** A value as JSON, in which a `bigint` is a number with all its digits. */
export function jsonOf(value: unknown): string {
  // `JSON.stringify` cannot write raw digits before Node 21, so they are marked with a text that no input can hold.
  const mark = crypto.randomUUID();
  const marked = JSON.stringify(value, (_key, one: unknown) => (typeof one === 'bigint' ? `${mark}${one}` : one));
  return marked.includes(mark) ? marked.replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1') : marked;
}

/** A value as text. No style describes nested values, so they are written as JSON. */
export function textOf(value: unknown): string {
  if (typeof value === 'object') return value === null ? '' : jsonOf(value);
  return typeof value === 'bigint' || typeof value === 'string' ? String(value) : JSON.stringify(value);
}

/** A list's items, an object's names and values in turn, or one value alone. */
function partsOf(value: unknown): string[] {
  return (isArray(value) ? value : isObject(value) ? Object.entries(value).flat() : [value]).map(textOf);
}

/** An argument as it stands in a path or a header. `escape` is applied to all but the style's own punctuation. */
export function inlineText({ name, value, style, explode }: Argument, escape: (text: string) => string): string {
  if (style === 'json') return escape(jsonOf(value));
  const members = explode && isObject(value) ? Object.entries(value) : undefined;
  const parts = members?.map(([key, one]) => `${escape(key)}=${escape(textOf(one))}`) ?? partsOf(value).map(escape);
  if (style === 'label') return `.${parts.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return parts.join(delimiterOf(style, escape));
  if (members) return parts.map((part) => `;${part}`).join('');
  return (explode ? parts : [parts.join()]).map((part) => `;${escape(name)}=${part}`).join('');
}

/** What a style puts between the items of a list. */
export function delimiterOf(style: Argument['style'], escape: (text: string) => string): string {
  if (style === 'spaceDelimited') return escape(' ');
  if (style === 'tabDelimited') return escape('\t');
  return style === 'pipeDelimited' ? escape('|') : ',';
}

/** `filter[size][0]=…`, to any depth. */
function bracketed(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object' || value === null) return [[encode(name), encode(textOf(value))]];
  return Object.entries(value).flatMap(([key, member]) => bracketed(`${name}[${key}]`, member));
}

/** An argument as the pairs of a query or a form. */
export function pairsOf({ name, value, style = 'form', explode = style === 'form' }: Argument): Pair[] {
  const pair = (key: string, one: unknown): Pair => [encode(key), encode(textOf(one))];
  if (style === 'json') return [pair(name, jsonOf(value))];
  if (style === 'deepObject') return bracketed(name, value);
  if (explode) {
    const members = isObject(value) ? Object.entries(value) : [[name, value] as const];
    return members.flatMap(([key, member]) => [member].flat().map((item) => pair(key, item)));
  }
  return [[encode(name), partsOf(value).map(encode).join(delimiterOf(style, encode))]];
}

/** Pairs as the text of a query, a form or a `Cookie` header. */
export function joinPairs(pairs: readonly Pair[], separator = '&'): string {
  return pairs.map((pair) => pair.join('=')).join(separator);
}
