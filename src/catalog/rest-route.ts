import type { Operation } from '../core/definitions/operation.js';

/** An operation's REST route. */
export interface RestBinding {
  readonly method: string;
  /** With `{name}` for each path parameter. */
  readonly path: string;
  readonly parameters: readonly string[];
  readonly status: number;
}

/** The parameter that a path segment stands for, if it is one. */
export function parameterOf(segment: string): string | undefined {
  return /^\{(\w+)\+?\}$/.exec(segment)?.[1];
}

/** Reads an operation's `rest`. */
export function restBindingOf(rest: NonNullable<Operation['definition']['rest']>): RestBinding {
  const { route, status } = typeof rest === 'string' ? { route: rest, status: 200 } : rest;
  const [, method, path] = /^(GET|POST|PUT|PATCH|DELETE) ((?:\/(?:[\w.-]+|\{\w+\}))+)$/.exec(route) ?? [];
  if (method === undefined || path === undefined) {
    throw new Error(
      `"${route}" is not a REST route. Write a method and a path with no closing slash: "GET /items/{id}".`,
    );
  }
  if (!Number.isInteger(status) || status < 200 || status > 299)
    throw new Error(`rest.status is ${status}. Give 200 to 299.`);
  const parameters = path.split('/').flatMap((segment) => parameterOf(segment) ?? []);
  return { method, path, parameters, status };
}
