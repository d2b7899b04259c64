import { readFile } from 'node:fs/promises';
import { atPointer, isArray, isObject, objectOf, quote, type JsonObject } from '../../../json/values.js';
import { decodeFragment } from '../../../schema/references.js';
import { unfollowed, withFiles } from './files.js';
import { parseFile } from './parse.js';

/** Reads a Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 document from a JSON or YAML file, and the files that it refers to. */
export async function readDocument(file: string): Promise<JsonObject> {
  if (/^https?:\/\//i.test(file)) throw new Error('gatehouse import fetches nothing. Save the document as a file.');
  let document: JsonObject;
  try {
    document = objectOf(parseFile(await readFile(file)));
  } catch (error) {
    throw new Error(`Cannot read ${file}: ${(error as Error).message}`, { cause: error });
  }
  // YAML reads an unquoted 2.0 or 3.0 as a number.
  const written = document.openapi ?? document.swagger;
  const version = typeof written === 'number' ? written.toFixed(1) : textOf(written);
  if (!/^(2\.0|3\.[01])(\.|$)/.test(version)) {
    const found = written === undefined ? 'has no "openapi" or "swagger" field' : `has the version ${quote(written)}`;
    throw new Error(`${file} ${found}. Give a Swagger 2.0, OpenAPI 3.0 or OpenAPI 3.1 document.`);
  }
  return withFiles(file, { ...document, [version.startsWith('2') ? 'swagger' : 'openapi']: version });
}

/** Whether a document is Swagger 2.0. */
export const isSwagger = (document: JsonObject): boolean => document.openapi === undefined;

/** A field that should be text, or else no text. */
export const textOf = (value: unknown): string => (typeof value === 'string' ? value.trim() : '');

/** A field that should be a list, or else an empty one. */
export const listOf = (value: unknown): readonly unknown[] => (isArray(value) ? value : []);

/** A field that should be a boolean. Some generators quote theirs. */
export const flagOf = (value: unknown): boolean | undefined =>
  value === true || value === 'true' ? true : value === false || value === 'false' ? false : undefined;

/** The error for a reference that cannot be followed. */
export function brokenReference(reference: string): Error {
  if (reference.startsWith(unfollowed)) return new Error(reference.slice(unfollowed.length));
  return new Error(
    `its reference ${quote(reference)} leads ${reference.startsWith('#') ? 'nowhere' : 'outside the document'}.`,
  );
}

/** An object of the document, or what it refers to with the reference's own fields on top. */
export function resolved(document: JsonObject, value: unknown, seen: readonly string[] = []): JsonObject {
  const { $ref, ...own } = objectOf(value);
  if (typeof $ref !== 'string') return objectOf(value);
  const target = $ref.startsWith('#/') && !seen.includes($ref) && atPointer(document, decodeFragment($ref));
  if (!isObject(target)) throw brokenReference($ref);
  return { ...resolved(document, target, [...seen, $ref]), ...own };
}
