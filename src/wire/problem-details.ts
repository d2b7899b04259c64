import type { App } from '../core/definitions/app.js';
import { problemKinds, type FieldError, type Problem } from '../core/problem.js';
import { json, type HttpResponse } from './http.js';

/** A problem as a caller sees it (RFC 9457). */
export interface ProblemDetails {
  readonly type: string;
  readonly title: string;
  readonly status: number;
  readonly detail: string;
  readonly instance?: string;
  /** The slug in capitals: `VALIDATION_FAILED`. */
  readonly code: string;
  readonly recovery: string;
  readonly requestId: string;
  readonly errors?: readonly FieldError[];
  readonly retryAfterSeconds?: number;
}

/** Writes a problem for the wire. */
export function detailsOf({ record }: Problem, app: App, requestId: string): ProblemDetails {
  const { slug, kind, title, detail, instance, recovery, errors, retryAfterSeconds } = record;
  const type = `${app.problemTypeBase ?? 'urn:problem:'}${slug}`;
  const code = slug.toUpperCase().replaceAll('-', '_');
  return {
    type,
    title,
    status: problemKinds[kind].status,
    detail,
    instance,
    code,
    recovery,
    requestId,
    errors,
    retryAfterSeconds,
  };
}

/** A problem as a JSON-RPC error, with the code of its kind. */
export function rpcErrorOf(
  problem: Problem,
  app: App,
  requestId: string,
): { code: number; message: string; data: ProblemDetails } {
  return {
    code: problemKinds[problem.kind].rpcCode,
    message: problem.record.detail,
    data: detailsOf(problem, app, requestId),
  };
}

/** A problem as an HTTP response. */
export function problemResponse(details: ProblemDetails, headers?: Readonly<Record<string, string>>): HttpResponse {
  const wait =
    details.retryAfterSeconds === undefined
      ? undefined
      : { 'retry-after': String(Math.ceil(details.retryAfterSeconds)) };
  return json(details.status, details, { 'content-type': 'application/problem+json', ...wait, ...headers });
}
