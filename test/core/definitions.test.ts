import { defineApp, defineModule, defineProblem } from '../../src/index.js';
import { testClient } from '../../src/dev/testing/index.js';
import { appOf, operation } from '../support/apps.js';
import * as operations from './exported-operations.js';

const withId = { type: 'object', properties: { id: { type: 'string' }, key: { type: 'string' } } };
const appWith = (...modules: any[]) => defineApp({ name: 'test', version: '1', modules });

test('import * as registers every export under its name', async () => {
  const caller = testClient(appWith(defineModule({ name: 'clients', operations }))).as();
  expect((await caller.listTools()).map(({ name }) => name)).toEqual(['clients_create', 'clients_remove']);
});

test.each<[object, string]>([
  [{ access: undefined }, 'no access rule'],
  [{ access: 'public' }, 'no access rule'],
  [{ access: {} }, 'no access rule'],
  [{ access: { role: ['admin'] } }, 'unknown key "role"'],
  [{ access: { roles: 'admin' } }, 'not a list'],
  [{ access: { roles: undefined, scopes: ['a'] } }, 'not a list'],
  [{ access: { roles: [] } }, 'no role and no scope'],
  [{ access: { roles: [], scopes: ['a'] } }, 'access.roles is empty'],
  [{ access: { roles: [undefined] } }, 'not a valid name'],
  [{ access: { scopes: ['a b'] } }, 'not a valid name'],
  [{ description: '' }, 'description is ""'],
  [{ run: undefined }, 'run is missing'],
  [{ inputSchema: withId }, 'unknown key "inputSchema". Did you mean "input"?'],
  [{ ratelimit: { calls: 1, perSeconds: 1 } }, 'unknown key "ratelimit". Did you mean "rateLimit"?'],
  [{ schema: withId }, 'unknown key "schema". There are: description, '],
  [{ asks: { confirm: withId } }, 'asks.confirm is not a question. Write { form: schema }'],
  [{ asks: { form: withId, confirm: null } }, 'asks.form is not a question'],
  [{ asks: { key: { page: withId } } }, 'asks.key.page has the unknown key "type"'],
  [{ asks: { consent: { url: 'https://app.test' } } }, 'asks.consent.answer is missing'],
  [{ asks: { advice: { sampling: true } } }, 'asks.advice.sampling is true'],
  [{ input: { type: 'string' } }, "type: 'object'"],
  [{ toolName: 'has.dot' }, 'tool name "has.dot"'],
  [{ toolName: 'x'.repeat(65) }, 'at most 64'],
  [{ surfaces: ['rest'] }, 'not a surface'],
  [{ rest: 'FETCH /a' }, 'not a REST route'],
  [{ rest: 'GET /a/{id}' }, 'path parameter {id}'],
  [{ rest: 'GET /mcp/a' }, 'serves /mcp itself'],
  [{ rest: { route: 'GET /a', status: 404 } }, '200 to 299'],
  [{ rateLimit: { calls: 0, perSeconds: 1 } }, 'rateLimit.calls'],
  [{ rateLimit: { calls: 1, perSeconds: 1, burst: 2 } }, 'rateLimit has the unknown key "burst". There are: calls'],
  [{ task: { mode: 'optional', retention: 60 } }, 'Did you mean "retentionSeconds"?'],
  [{ rest: { route: 'POST /notes', status: 201, stauts: 202 } }, 'Did you mean "status"?'],
  [{ annotations: { readonlyHint: true } }, 'Did you mean "readOnlyHint"?'],
  [{ icons: [{ src: 'https://a.example/a.png', size: '1x1' }] }, 'icons[0] has the unknown key "size"'],
  [{ asks: { q: { form: withId, message: 'Who?' } } }, 'asks.q has the unknown key "message"'],
  [{ asks: { q: { sampling: { tools: { find: { descripton: 'Finds.' } } } } } }, 'Did you mean "description"?'],
  [{ middleware: () => undefined }, 'middleware is a function. Give a list.'],
  [{ idempotent: 'false' }, 'idempotent is "false". Write true or false.'],
  [{ _meta: 'a' }, '_meta is "a". Give an object.'],
  [{ task: 'always' }, "'optional' or 'required'"],
  [{ idempotent: true, input: { type: 'object', properties: { idempotencyKey: {} } } }, 'adds the argument'],
])('the definition %p is refused by name', (definition, message) => {
  const define = () => appOf({ broken: definition });
  expect(define).toThrow('The operation t.broken: ');
  expect(define).toThrow(message);
});

test.each<[string, () => unknown, RegExp]>([
  [
    'two tools of one name',
    () => appOf({ a: {}, b: { toolName: 't_a' } }),
    /t\.a and t\.b both have the tool name t_a/,
  ],
  ['a transform that merges names', () => appOf({ a: {}, b: {} }, { toolNameTransform: () => 'x' }), /t\.a and t\.b/],
  [
    'routes that differ only in a parameter',
    () => appOf({ a: { input: withId, rest: 'GET /x/{id}' }, b: { input: withId, rest: 'GET /x/{key}' } }),
    /t\.a and t\.b both have the route/,
  ],
  ['two modules of one name', () => appWith({ name: 'a-b' }, { name: 'A_b' }), /module a-b and the module A_b/],
  ['a module name with a dot', () => appWith({ name: 'a.b' }), /name is "a\.b"/],
  ['tools for operations', () => appWith({ name: 't', tools: {} }), /The module t: it has .*"tools".*operations/],
  ['a key with a dot', () => appWith({ name: 't', operations: { 'a.b': operation() } }), /t\.a\.b: its key/],
  [
    'an export that is no operation',
    () => appWith({ name: 't', operations: { ...operations, withId } }),
    /t\.withId: .*import \* as/,
  ],
  ['no version', () => appOf({}, { version: '' }), /name and a version/],
  ['a path with a closing slash', () => appOf({}, { path: '/mcp/' }), /path is "\/mcp\/"/],
  ['JSON-RPC on the MCP path', () => appOf({}, { rpc: '/mcp' }), /both have the path \/mcp/],
  [
    'one role claim for a list',
    () => appOf({}, { roleClaims: 'roles' as never }),
    /roleClaims is "roles". Give a list/,
  ],
  ['two base scopes', () => appOf({}, { baseScope: 'a b' }), /baseScope/],
  ['a wildcard origin', () => appOf({}, { allowedOrigins: ['*'] }), /not an origin/],
  ['an origin with a slash', () => appOf({}, { allowedOrigins: ['https://app.test/'] }), /not an origin/],
  ['an unknown limit', () => appOf({}, { limits: { bytes: 1 } as never }), /limits has the unknown key "bytes"/],
  ['a limit of zero', () => appOf({}, { limits: { batch: 0 } }), /limits\.batch is 0/],
  ['a limit over its ceiling', () => appOf({}, { limits: { nesting: 5000 } }), /1000 at most/],
  ['a negative cache time', () => appOf({}, { listCacheSeconds: -1 }), /listCacheSeconds is -1/],
  ['an unknown resultText', () => appOf({}, { resultText: 'raw' as never }), /resultText is "raw"/],
  [
    'a slug in capitals',
    () => defineProblem({ slug: 'Taken', kind: 'conflict', title: 'T', recovery: 'R' }),
    /"Taken": a slug/,
  ],
  [
    'an unknown kind',
    () => defineProblem({ slug: 'a', kind: 'gone' as never, title: 'T', recovery: 'R' }),
    /"gone" is not one of/,
  ],
])('%s is refused', (_name, define, message) => expect(define).toThrow(message));

test('a misspelt key of the app is refused, as its middleware would guard nothing', () => {
  const app = { name: 'a', version: '1', modules: [], middlewares: [] };
  expect(() => defineApp(app)).toThrow('The app: it has the unknown key "middlewares". Did you mean "middleware"?');
});
