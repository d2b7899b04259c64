import type { Limits } from '../core/limits.js';
import { invalid, problems } from '../core/problems.js';
import { isObject, type JsonObject } from '../json/values.js';
import { readJson } from './body.js';
import type { RoutedRequest } from './http.js';

/** Reads the body of a request to one of Gatehouse's own routes. Throws the problem unless it is an object with only these members. */
export function readMembers(request: RoutedRequest, limits: Limits, names: readonly string[]): JsonObject {
  let body: unknown;
  try {
    body = readJson(request, limits);
  } catch (error) {
    throw problems.validationFailed((error as Error).message);
  }
  if (isObject(body) && Object.keys(body).every((key) => names.includes(key))) return body;
  const members = `${names.length > 1 ? 'members are' : 'member is'} ${names.map((name) => `"${name}"`).join(' and ')}`;
  throw invalid([{ pointer: '', detail: `Send an object whose only ${members}.` }]);
}
