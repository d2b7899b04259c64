import type { App } from '../../core/definitions/app.js';
import type { Problem } from '../../core/problem.js';
import { detailsOf } from '../../wire/problem-details.js';

/** A problem as an MCP client sees it: without the request's id, in an app that leaves those out. */
export function problemFor(problem: Problem, app: App, requestId: string): object {
  const details = detailsOf(problem, app, requestId);
  return app.includeRequestIds === false ? { ...details, requestId: undefined } : details;
}
