import { content, defineApp, defineModule, defineOperation, defineProblem } from 'gatehouse-mcp';
import { problemKinds, type ProblemKind } from '../../src/core/problem.js';
import type { Caller } from '../support/mcp.js';

const open = { description: 'A probe.', access: 'authenticated' } as const;
const text = { type: 'string' } as const;
const list = <const T>(items: T) => ({ type: 'array', items }) as const;

const fields = {
  type: 'object',
  properties: {
    name: text,
    count: { type: 'integer' },
    ratio: { type: 'number' },
    flag: { type: 'boolean' },
    maybe: { type: ['integer', 'null'] },
    tags: list(text),
    ids: list({ type: 'integer' }),
    grid: list(list({ type: 'integer' })),
    filter: { type: 'object' },
    rules: list({ type: 'object' }),
  },
  additionalProperties: false,
} as const;

/** What `probe.record` has been sent. */
export const recorded: unknown[] = [];

const probe = defineModule({
  name: 'probe',
  operations: {
    end: defineOperation({
      ...open,
      rest: 'POST /end',
      input: { type: 'object', properties: { as: text }, required: ['as'] },
      output: { type: 'object', properties: { done: { type: 'boolean' } }, required: ['done'] },
      run({ as }) {
        if (as === 'exception') throw new Error('a private reason');
        if (as === 'bad-output') return {} as never;
        if (!(as in problemKinds)) return { done: true };
        const problem = defineProblem({ slug: `own-${as}`, kind: as as ProblemKind, title: 'Own', recovery: 'Retry.' });
        return problem('As asked.');
      },
    }),
    guarded: defineOperation({
      ...open,
      access: { roles: ['keeper'], scopes: ['probe:write'] },
      rest: 'POST /guarded',
      input: fields,
      run: () => 'in',
    }),
    read: defineOperation({ ...open, rest: 'GET /things/{name}', input: fields, run: (input) => input }),
    write: defineOperation({
      ...open,
      rest: { route: 'PUT /counts/{count}', status: 201 },
      input: fields,
      run: (input) => input,
    }),
    record: defineOperation({
      ...open,
      rest: { route: 'DELETE /things', status: 204 },
      input: fields,
      run: (input) => void recorded.push(input),
    }),
    picture: defineOperation({ ...open, rest: 'GET /picture', run: () => content([{ type: 'text', text: 'hi' }]) }),
    large: defineOperation({ ...open, rest: 'POST /large', run: () => 'x'.repeat(300_000) }),
  },
});

const only = defineModule({
  name: 'only-some',
  operations: {
    tool: defineOperation({ ...open, surfaces: ['mcp'], run: () => 'tool' }),
    method: defineOperation({ ...open, surfaces: ['rpc'], run: () => 'method' }),
    route: defineOperation({ ...open, surfaces: [], rest: 'GET /route', run: () => 'route' }),
  },
});

export const app = defineApp({
  name: 'surfaces',
  version: '1.0.0',
  rpc: true,
  limits: { requestBytes: 10_000, responseBytes: 200_000 },
  modules: [probe, only],
});

/** Sends `METHOD /path`, and parses the answer. A body that is not a string is sent as JSON. */
export async function send(caller: Caller, route: string, body?: unknown, headers = {}) {
  const [method, url] = route.split(' ') as [string, string];
  const text = typeof body === 'string' || body === undefined ? body : JSON.stringify(body);
  const response = await caller.request({ method, url, headers, body: text });
  return { ...response, json: response.body === '' ? undefined : JSON.parse(response.body) };
}
