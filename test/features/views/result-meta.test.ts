import { content } from '../../../src/index.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { createRig } from '../../support/rig.js';
import { eras, message, post } from '../../support/mcp.js';

const _meta = { 'example.com/rows': [1, 2] };
let runs = 0;
const run = () => content([], { run: ++runs }, { _meta });
const app = appOf(
  {
    plain: { idempotent: true, rest: 'POST /plain', run },
    job: { task: 'optional', run },
    asking: {
      asks: { q: { form: { type: 'object', properties: { word: { type: 'string' } } } } },
      run: async (_input, { ask }: any) => (await ask.form('q', { message: 'Which word?' }), run()),
    },
  },
  { rpc: true },
);

describe.each(eras)("on %s, a result's _meta", (era) => {
  const isOld = era === '2025-11-25';

  test("joins the protocol's own, and is kept for a repeat", async () => {
    const client = await createRig(app).connect(era);
    const call = () => client.send('tools/call', { name: 't_plain' }, { 'idempotency-key': 'key' });
    const [first, repeat] = [(await call()).result, (await call()).result];
    const server = isOld ? {} : { 'io.modelcontextprotocol/serverInfo': { name: 'test', version: '1.2.3' } };
    expect(first._meta).toEqual({ ..._meta, ...server });
    expect(first.content[0].text).not.toContain('example.com');
    expect([repeat.structuredContent, repeat._meta]).toEqual([first.structuredContent, first._meta]);
  });

  test('comes from a task', async () => {
    const rig = createRig(app);
    const client = await rig.connect(era);
    const taskId = await client.start('job');
    const waiting = isOld ? await client.ask('result', taskId) : undefined;
    await rig.drain();
    const results = waiting
      ? [await client.ask('result', taskId), await client.poll(waiting.eventId!)]
      : [await client.get(taskId)];
    const related = isOld ? { 'io.modelcontextprotocol/related-task': { taskId } } : {};
    for (const { result } of results) expect(result._meta).toEqual({ ..._meta, ...related });
  });

  test('comes after a question', async () => {
    const client = await createRig(app).connect(era);
    const asked = await client.send('tools/call', { name: 't_asking' });
    const answer = accept({ word: 'yes' });
    if (isOld) await client.respond(asked.messages.find(({ method }: any) => method).id, { result: answer });
    const { result } = isOld
      ? await client.poll(asked.eventId!)
      : await client.send('tools/call', {
          name: 't_asking',
          requestState: asked.result.requestState,
          inputResponses: { [Object.keys(asked.result.inputRequests)[0]!]: answer },
        });
    expect(result._meta).toMatchObject(_meta);
  });
});

test("a result's _meta reaches the view when the data is over the budget, and does not count against it", async () => {
  const large = { 'example.com/rows': 'a'.repeat(9000) };
  const tool = (text: string) => ({ run: () => content([], { text }, { _meta: large }) });
  const budgeted = appOf({ small: tool('a'), large: tool('a'.repeat(9000)) }, { limits: { resultCharacters: 5000 } });
  const client = await createRig(budgeted).connect();
  const call = async (name: string) => (await client.send('tools/call', { name })).result;
  expect(await call('t_small')).toMatchObject({ structuredContent: { text: 'a' }, _meta: large });
  expect(await call('t_large')).toMatchObject({ structuredContent: { keptResult: {} }, _meta: large });
});

test('REST and JSON-RPC give only the data', async () => {
  const client = await createRig(app).connect();
  expect((await post(client, '/plain', {})).json).toEqual({ run: runs });
  expect((await post(client, '/rpc', message('t.plain'))).result).toEqual({ run: runs });
});
