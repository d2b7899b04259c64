import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { manifestOf } from '../../../src/manifest.js';
import { startHandler } from '../../support/instances.js';

const text = { type: 'string' } as const;
const echo = (rest: `${'GET' | 'DELETE'} /${string}`) =>
  defineOperation({
    description: 'Gives its input back.',
    access: 'authenticated',
    rest,
    input: { type: 'object', properties: { id: text, billId: text } },
    run: (input) => input,
  });

const app = defineApp({
  name: 'billing',
  version: '1.0.0',
  modules: [
    defineModule({ name: 'bills', operations: { get: echo('GET /bills/{id}') } }),
    defineModule({
      name: 'lines',
      operations: {
        clear: echo('DELETE /bills/{billId}'),
        get: echo('GET /bills/{billId}/lines/{id}'),
        other: echo('GET /drafts/{billId}'),
      },
    }),
  ],
});

const keysOf = (modules = {}) =>
  manifestOf(app, { modules })
    .routes.map(({ method, path }) => `${method} ${path}`)
    .filter((key) => /bills|drafts/.test(key));

const lines = ['DELETE /bills/{id}', 'GET /bills/{id}/lines/{id_}', 'GET /drafts/{billId}'];

test('the gateway gets one name for the parameter at each place, and no name twice in a path', () => {
  expect(keysOf()).toEqual(['GET /bills/{id}', ...lines]);
});

test('switching a module off renames no route', () => {
  expect(keysOf({ bills: false })).toEqual(lines);
});

test('each operation still gets its parameters under its own names', async () => {
  const client = startHandler(app, {}).as();
  const input = { billId: 'a/b', id: '7' };
  expect(await client.call('lines.get', input, { surface: 'rest' })).toEqual(input);
  expect(await client.call('lines.clear', { billId: 'c' }, { surface: 'rest' })).toEqual({ billId: 'c' });
});
