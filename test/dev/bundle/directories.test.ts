import { reviewFor, type Directory } from '../../../src/dev/bundle/directories/review.js';
import { toolListCost } from '../../../src/dev/bundle/tool-list-cost.js';
import { catalogOf } from '../../../src/app.js';
import { manifestOf } from '../../../src/manifest.js';
import { defineModule, defineResource, defineView, problems, type App } from '../../../src/index.js';
import { testClient } from '../../../src/dev/testing/index.js';
import { connect, eras, mcpClient } from '../../support/mcp.js';
import { appOf, operation } from '../../support/apps.js';

const ready = { includeRequestIds: false, openaiAppsChallenge: 'token', limits: { resultCharacters: 60_000 } };
const reads = { title: 'Read', readOnlyHint: true, destructiveHint: false, openWorldHint: false };
const writes = { ...reads, readOnlyHint: false };
const viewWith = (more: object) => defineView({ name: 'table', file: 'table.html', ...more });
const review = (directory: Directory, tool: object, settings: Partial<App> = ready) =>
  reviewFor(directory, catalogOf(appOf({ one: { annotations: reads, ...tool } }, settings)));

test.each(['claude', 'chatgpt'] as const)('one app can pass for %s as for the other', (directory) => {
  const view = viewWith({ _meta: { 'openai/widgetDomain': 'https://views.example.test' } });
  expect(review(directory, { view })).toEqual({ directory, rejections: [], cautions: [] });
  expect(review(directory, { annotations: undefined, surfaces: ['rpc'] }).rejections).toEqual([]);
});

test.each<[Directory, object, RegExp]>([
  [
    'claude',
    { title: 'Find', annotations: { readOnlyHint: true } },
    /t\.one: it has no annotations.title. Add title: "Find"/,
  ],
  ['claude', { annotations: { title: 'Do', readOnlyHint: false } }, /whether it changes anything/],
  ['claude', { annotations: { ...reads, destructiveHint: true } }, /both readOnlyHint and destructiveHint/],
  ['claude', { rest: 'DELETE /one' }, /readOnlyHint, but its REST method is DELETE/],
  ['claude', { input: { type: 'object', properties: { method: { enum: ['GET', 'POST'] } } } }, /between GET and POST/],
  ['claude', { view: viewWith({ domain: 'https://views.example.test' }) }, /The view table: .*claudemcpcontent/],
  ['chatgpt', { annotations: { readOnlyHint: true } }, /lack destructiveHint, openWorldHint/],
  ['chatgpt', { annotations: writes, rest: 'PUT /one' }, /overwrites or deletes. Set destructiveHint: true/],
  ['chatgpt', { view: viewWith({}) }, /The view table: it has no origin of its own/],
])('%s rejects tool number %#, and says how to mend it', (directory, tool, message) => {
  expect(review(directory, tool).rejections).toEqual([expect.stringMatching(message)]);
});

test("an app's defaults get a caution from Claude, and a rejection from ChatGPT", () => {
  expect(review('claude', {}, {})).toMatchObject({
    rejections: [],
    cautions: [expect.stringMatching(/resultCharacters/)],
  });
  const output = { type: 'object', properties: { trace_id: { type: 'string' } } };
  expect(review('chatgpt', { output }, {})).toMatchObject({
    rejections: [expect.stringMatching(/includeRequestIds: false/)],
    cautions: [expect.stringMatching(/openaiAppsChallenge/), expect.stringMatching(/its output has trace_id/)],
  });
});

describe.each(eras)('on %s', (era) => {
  const ids = /requestId|correlationId|timestamp|durationMs/;
  const missing = () => problems.notFound('Gone.');
  const operations = {
    ok: operation(),
    bad: operation({ run: missing }),
    scoped: operation({ access: { scopes: ['more'] } }),
  };
  const resources = {
    gone: defineResource({ uri: 'a://gone', description: 'Gone.', access: 'authenticated', run: missing }),
  };
  const modules = [defineModule({ name: 't', operations, resources })];

  async function answers(settings: Partial<App>) {
    const app = appOf({}, { modules, includeErrorDetails: true, ...settings });
    const { send } = mcpClient(testClient(app).as({ scopes: [] }), era);
    const calls = Object.keys(operations).map((key) => send('tools/call', { name: `t_${key}` }));
    return Promise.all([...calls, send('resources/read', { uri: 'a://gone' })]);
  }

  test('includeRequestIds: false leaves ids and times out of results and problems, but not out of the header', async () => {
    for (const { body } of await answers({})) expect(body).toMatch(ids);
    for (const resultText of ['envelope', 'bare'] as const) {
      for (const { body, headers } of await answers({ includeRequestIds: false, resultText })) {
        expect(body).not.toMatch(ids);
        expect(headers['x-correlation-id']).toBeDefined();
      }
    }
  });
});

test('the domain challenge is the bare token, on an open route that only such an app has', async () => {
  const path = '/.well-known/openai-apps-challenge';
  const app = appOf({}, { openaiAppsChallenge: 'abc-123' });
  expect(await connect(app).http('GET', path)).toMatchObject({
    status: 200,
    body: 'abc-123',
    headers: { 'content-type': 'text/plain' },
  });
  expect(manifestOf(app).routes).toContainEqual({ method: 'GET', path, open: true });
  expect((await connect(appOf({})).http('GET', path)).status).toBe(404);
  expect(() => appOf({}, { openaiAppsChallenge: 'abc\n' })).toThrow(/Give the token alone/);
});

test('the cost of the tool list counts what a model is shown, and names the largest tools', async () => {
  const sized = (length: number) => ({ description: 'x'.repeat(length) });
  const hidden = { ...sized(9000), visibility: ['app'] as const };
  const app = appOf({ a: sized(400), b: sized(4000), c: sized(4), d: sized(800), hidden });
  const { tools, tokens, largest } = await toolListCost(catalogOf(app));
  expect([tools, ...largest.map(({ name }) => name)]).toEqual([4, 't_b', 't_d', 't_a']);
  expect(largest[0]!.tokens - largest[1]!.tokens).toBe(800);
  expect(tokens).toBeGreaterThan(1301);
  expect(tokens).toBeLessThan(1500);
});
