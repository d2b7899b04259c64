import type { Schema } from '../../../core/schema.js';

/** The schema of an `ApiResult`, as far as types go. */
export type ApiOutput = {
  readonly type: 'object';
  readonly properties: {
    readonly status: { readonly type: 'integer' };
    readonly body: { readonly description: string };
    readonly base64: { readonly type: 'string' };
    readonly mediaType: { readonly type: 'string' };
    readonly headers: { readonly type: 'object' };
    readonly redirectedTo: { readonly type: 'string' };
    readonly location: { readonly type: 'string' };
    readonly nextPage: { readonly type: 'object' };
    readonly nextUrl: { readonly type: 'string' };
  };
  readonly required: readonly ['status'];
};

/**
 * The output schema of an operation that returns what `callApi` gives. It shows `body` as the API documents it, and
 * allows any other: by the time an answer departs from its document, the request has taken effect.
 */
export function apiOutput(body: Schema): ApiOutput {
  const properties = {
    status: { type: 'integer' },
    body: { description: "The API's answer.", anyOf: [body, {}] },
    base64: { type: 'string' },
    mediaType: { type: 'string' },
    headers: { type: 'object' },
    redirectedTo: { type: 'string' },
    location: { type: 'string' },
    nextPage: {
      type: 'object',
      description: 'For the next page, change these arguments, leave out any that is null, and keep the others.',
    },
    nextUrl: { type: 'string' },
  } as const;
  return { type: 'object', properties, required: ['status'] };
}
