import type { Operation } from '../core/operation.js';
import type { Prompt } from '../core/prompt.js';
import type { Resource } from '../core/resource.js';
import type { KeysOf } from './stray-keys.js';

const shared = {
  description: true,
  title: true,
  icons: true,
  access: true,
  input: true,
  check: true,
  rateLimit: true,
  audit: true,
  middleware: true,
  asks: true,
  run: true,
  _meta: true,
} as const;

/** The keys of each kind of definition. */
export const definitionKeys: {
  operation: KeysOf<Operation['definition']>;
  resource: KeysOf<Resource['definition']>;
  prompt: KeysOf<Prompt['definition']>;
} = {
  operation: {
    ...shared,
    output: true,
    toolName: true,
    formerly: true,
    annotations: true,
    surfaces: true,
    rest: true,
    idempotent: true,
    task: true,
    prepare: true,
    connections: true,
    view: true,
    visibility: true,
  },
  resource: {
    ...shared,
    uri: true,
    mimeType: true,
    annotations: true,
    cacheSeconds: true,
    subscribe: true,
    complete: true,
  },
  prompt: { ...shared, name: true, complete: true },
};
