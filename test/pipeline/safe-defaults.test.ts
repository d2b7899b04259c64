import { setImmediate as tick } from 'node:timers/promises';
import { defineApp, defineModule, problems, type App, type Middleware } from '../../src/index.js';
import { appOf, operation } from '../support/apps.js';
import { createRig, latch } from '../support/rig.js';
import { envelopeOf } from '../support/mcp.js';

describe('a release waits for work that outlives the answer', () => {
  const impatient: Middleware = (_call, next) => (void next(), problems.conflict('Too slow.'));

  test.each<[string, (work: () => Promise<void>) => object]>([
    ['a handler whose middleware has answered', (work) => ({ middleware: [impatient], work })],
    [
      'a step whose handler has failed',
      (work) => ({ work: ({ step }: any) => Promise.all([step('slow', work), Promise.reject(new Error('No.'))]) }),
    ],
  ])('%s', async (_what, definitionWith) => {
    const [events, slow] = [[] as string[], latch()];
    const { work, ...rest }: any = definitionWith(() => slow.then(() => void events.push('wrote')));
    const run = (_input: unknown, context: any) => (context.onFinish(() => events.push('released')), work(context));
    const { connect, logs } = createRig(appOf({ one: { ...rest, run } }));
    expect([envelopeOf(await (await connect()).call('one')).success, events]).toEqual([false, []]);
    expect(logs.map(({ message }) => message)).toContain('release waits for a handler that is still at work');
    slow.open();
    await tick();
    expect(events).toEqual(['wrote', 'released']);
  });
});

test("data stored under storage: true is there under 'shared', for every tenant", async () => {
  const operations = {
    put: operation({ run: (_input, { storage }) => storage.collection('rates').put('eur', 7) }),
    get: operation({ run: async (_input, { storage }) => (await storage.collection('rates').get('eur'))?.value }),
  };
  const deploy = (storage: true | 'shared', settings?: Partial<App>) =>
    createRig(
      defineApp({ name: 'a', version: '1', modules: [defineModule({ name: 't', storage, operations })], ...settings }),
    );
  await (await deploy(true).connect()).call('put');
  const later = await deploy('shared', { tenant: 'org' }).connect(undefined, { org: 'acme' });
  expect(envelopeOf(await later.call('get')).data).toBe(7);
});

test('createServer lists a tool that has visibility and no view', async () => {
  const client = await createRig(appOf({ one: { visibility: ['model'] } })).connect();
  expect((await client.send('tools/list')).result.tools).toMatchObject([
    { name: 't_one', _meta: { ui: { visibility: ['model'] } } },
  ]);
});

test.each([
  ['key', { key: 'k'.repeat(1025), value: '' }, /the key is 1025 bytes long. Give 1 to 1024/],
  ['value', { key: 'k', value: 'v'.repeat(400_000) }, /the value is 400002 bytes .* 400000 is the most/],
])('a caller whose %s is too large to store is told the limit', async (_what, input, detail) => {
  const run = ({ key, value }: any, { storage }: any) => storage.collection('notes').put(key, value);
  const operations = { put: operation({ input: { type: 'object' }, run }) };
  const modules = [defineModule({ name: 't', storage: true, operations })];
  const client = await createRig(defineApp({ name: 'a', version: '1', modules })).connect();
  expect(envelopeOf(await client.call('put', input)).error).toMatchObject({
    code: 'BUSINESS_RULE',
    detail: expect.stringMatching(detail),
  });
});
