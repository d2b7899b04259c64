import { defineApp } from 'gatehouse-mcp';
import { testClient, type TestIdentity } from 'gatehouse-mcp/testing';
import { catalogOf } from '../../src/app.js';
import { openApiOf } from '../../src/surfaces/rest/openapi.js';
import { startHandler } from '../support/instances.js';
import { app, send } from './app.js';
import { message } from '../support/mcp.js';

const client = testClient(app);
const caller = client.as();
const varying = ['surface', 'protocol_version', 'duration_ms', 'aws_request_id'];
const headers = { 'x-correlation-id': '1' };
beforeAll(() => caller.call('probe.picture'));
afterAll(() => client.close());

type Case = [name: string, operation: string, input: object, TestIdentity, code: string, status: number, rpc: number];
const ending = (as: string, code: string, status: number, rpc: number): Case => [
  as,
  'end',
  { as },
  {},
  code,
  status,
  rpc,
];
const cases: Case[] = [
  ending('success', '', 200, 0),
  ending('validation', 'OWN_VALIDATION', 400, -32602),
  ending('unauthorized', 'OWN_UNAUTHORIZED', 401, -32005),
  ending('forbidden', 'OWN_FORBIDDEN', 403, -32003),
  ending('not-found', 'OWN_NOT_FOUND', 404, -32001),
  ending('conflict', 'OWN_CONFLICT', 409, -32002),
  ending('business-rule', 'OWN_BUSINESS_RULE', 422, -32004),
  ending('rate-limited', 'OWN_RATE_LIMITED', 429, -32006),
  ending('internal', 'OWN_INTERNAL', 500, -32603),
  ending('timeout', 'OWN_TIMEOUT', 504, -32007),
  ending('exception', 'INTERNAL_ERROR', 500, -32603),
  ending('bad-output', 'INTERNAL_ERROR', 500, -32603),
  ['invalid input', 'end', {}, {}, 'VALIDATION_FAILED', 400, -32602],
  ['a large result', 'large', {}, {}, 'RESULT_TOO_LARGE', 500, -32603],
  ['a missing role', 'guarded', { count: 'bad' }, {}, 'FORBIDDEN', 403, -32003],
  ['a missing scope', 'guarded', {}, { roles: ['keeper'], scopes: [] }, 'FORBIDDEN', 403, -32003],
];

test.each(cases)('%s: the same decision, log line and metrics on all three', async (...row) => {
  const [name, operation, input, identity, code, status, rpcCode] = row;
  async function watch(route: string, body: object) {
    const [logged, measured] = [client.logs.length, client.metrics.length];
    const response = await send(client.as(identity), route, body, headers);
    const logs = client.logs.slice(logged);
    const seen = {
      logs: logs.map(({ error, ...line }) => ({
        ...Object.fromEntries(Object.entries(line).filter(([field]) => !varying.includes(field))),
        error: (error as Error | undefined)?.message,
      })),
      metrics: client.metrics.slice(measured).map((one) => ({ ...one, value: one.name.endsWith('_ms') || one.value })),
      challenged: /insufficient_scope/.test(response.headers['www-authenticate'] ?? ''),
    };
    return { ...response, seen, surfaces: logs.map(({ surface }) => surface) };
  }
  const mcp = await watch('POST /mcp', message('tools/call', { name: `probe_${operation}`, arguments: input }));
  const rpc = await watch('POST /rpc', message(`probe.${operation}`, input));
  const rest = await watch(`POST /${operation}`, input);

  // With a challenge, MCP sends the problem in a JSON-RPC error instead of a tool's result.
  const challenged = name === 'a missing scope';
  const { data, error } = challenged ? { error: mcp.json.error.data } : JSON.parse(mcp.json.result.content[0].text);
  expect(data ?? error).toMatchObject(code ? { code, status } : { done: true });
  expect(rpc.json).toEqual({
    jsonrpc: '2.0',
    id: 1,
    ...(code ? { error: { code: rpcCode, message: error.detail, data: error } } : { result: data }),
  });
  expect(rest.json).toEqual(data ?? error);
  expect(rest.headers['content-type']).toBe(code ? 'application/problem+json' : 'application/json');
  expect(rest.body).not.toContain('private');
  expect([mcp.status, rpc.status, rest.status]).toEqual(challenged ? [403, 403, 403] : [200, 200, status]);

  expect([mcp.surfaces, rpc.surfaces, rest.surfaces]).toEqual([['mcp'], ['rpc'], ['rest']]);
  expect(mcp.seen).toMatchObject({
    challenged,
    logs: [{ operation: `probe.${operation}`, outcome: code ? 'failed' : 'ok' }],
  });
  expect(mcp.seen.metrics).toContainEqual({
    name: 'mcp.tools.call.count',
    value: 1,
    dimensions: { tool_name: `probe_${operation}`, success: String(!code) },
  });
  expect(rpc.seen).toEqual(mcp.seen);
  expect(rest.seen).toEqual(mcp.seen);
});

/** The operations of the module `only-some` that each surface lists, and those that it runs. */
async function exposure(who: typeof caller) {
  const ours = (names: string[]) => names.flatMap((name) => /^only-some[._](.*)/.exec(name)?.[1] ?? []);
  const { methods } = (await send(who, 'POST /rpc', message('rpc.discover'))).json.result;
  const runs: string[] = [];
  for (const key of ['tool', 'method', 'route']) {
    const mcp = await send(who, 'POST /mcp', message('tools/call', { name: `only-some_${key}` }));
    const rpc = await send(who, 'POST /rpc', message(`only-some.${key}`));
    if (mcp.json.error?.code !== -32602) runs.push(`mcp ${key}`);
    if (rpc.json.error?.code !== -32601) runs.push(`rpc ${key}`);
    if ((await send(who, `GET /${key}`)).status !== 404) runs.push(`rest ${key}`);
  }
  const tools = ours((await who.listTools()).map(({ name }) => name));
  return { tools, methods: ours(methods.map(({ name }: any) => name)), runs };
}

test('an operation exists only where it is exposed', async () => {
  expect(await exposure(caller)).toEqual({
    tools: ['tool'],
    methods: ['method'],
    runs: ['mcp tool', 'rpc method', 'rest route'],
  });
});

test('an app has /rpc only if it asks for it, and may move it', async () => {
  const status = async (rpc: string | undefined, path: string) =>
    (await send(testClient(defineApp({ ...app, rpc })).as(), `POST ${path}`, message('rpc.discover'))).status;
  expect(await status(undefined, '/rpc')).toBe(404);
  expect([await status('/api', '/rpc'), await status('/api', '/api')]).toEqual([404, 200]);
});

describe('a module that is off', () => {
  const nothing = { tools: [], methods: [], runs: [] };

  test.each([
    { Modules__Only_Some__Enabled: 'false' },
    { MODULES__ONLY_SOME__ENABLED: ' False ' },
    { GATEHOUSE_DEPLOYMENT: '{"modules":{"only-some":false}}' },
  ])('through %j is on no surface', async (environment) => {
    const who = startHandler(app, environment).as();
    expect(await exposure(who)).toEqual(nothing);
    expect(await who.call('probe.end', { as: 'success' })).toEqual({ done: true });
  });

  test("comes back through its own variable, whatever the stack's setting", async () => {
    const environment = {
      GATEHOUSE_DEPLOYMENT: '{"modules":{"only-some":false}}',
      Modules__ONLY_SOME__Enabled: 'true',
    };
    expect((await exposure(startHandler(app, environment).as())).runs).toHaveLength(3);
  });

  test('is not in the OpenAPI document', () => {
    expect(openApiOf(catalogOf(app)).paths).toHaveProperty(['/route']);
    expect(openApiOf(catalogOf(app, { 'only-some': false })).paths).not.toHaveProperty(['/route']);
  });

  test.each([
    [{ Modules__Prob__Enabled: 'false' }, /"Prob".*has only probe, only-some/],
    [{ Modules__Probe__Enabled: 'off' }, /Modules__Probe__Enabled is "off". Set it to true or false/],
    [{ Modules__Probe__Enabled: '' }, /Set it to true or false/],
  ])('%j stops the start', (environment, cause) => expect(() => startHandler(app, environment)).toThrow(cause));
});
