import { appOf } from '../support/apps.js';
import { aws, createRig } from '../support/rig.js';
import { envelopeOf } from '../support/mcp.js';
import { partitionRate } from '../support/partition-rate.js';

const large = 'x'.repeat(4_000_000);
const key = { 'idempotency-key': 'k' };
const notAsTask = { task: undefined };
const ran: string[] = [];
let throttled: number;

const input = { type: 'object', properties: { text: { type: 'string' } } };
const task = { task: 'required', idempotent: true, input } as const;
const definitions = {
  input: { ...task, run: ({ text }: any) => (ran.push('input'), text.length) },
  step: {
    ...task,
    run: async (_input: unknown, { step }: any) => (await step('large', () => (ran.push('step'), large))).length,
  },
  result: { ...task, run: () => (ran.push('result'), large) },
  plain: { idempotent: true, run: () => (ran.push('plain'), large) },
  small: { idempotent: true, run: () => (ran.push('small'), 'done') },
};

async function begin() {
  ran.length = throttled = 0;
  const rate = partitionRate();
  aws.table.fault = (request) => rate(request) && (throttled++, 'throttle');
  const rig = createRig(appOf(definitions));
  // A 2026 result would hold the text twice, which no response has room for.
  return { ...rig, client: await rig.connect('2025-11-25') };
}

test.each(
  [
    ['input', { text: large }, large.length],
    ['step', {}, large.length],
    ['result', {}, large],
  ].map(([name, given, data]: any) => ({ name, given, data })),
)(
  "a task's $name of 4 MB is stored at 1 MB a second, and a repeat does not run it again",
  async ({ name, given, data }) => {
    const { client, drain } = await begin();
    const id = await client.start(name, given, {}, key);
    await drain();
    expect((await client.ending(id)).data === data).toBe(true);
    expect(await client.start(name, given, {}, key)).toBe(id);
    await drain();
    expect(ran).toEqual([name]);
  },
);

test('an idempotent result of 4 MB is stored at 1 MB a second, and a repeat gets it', async () => {
  const { client } = await begin();
  const call = async () => envelopeOf(await client.call('plain', {}, notAsTask, key)).data === large;
  expect([await call(), await call(), ran]).toEqual([true, true, ['plain']]);
});

test('small writes are sent once each', async () => {
  const { client } = await begin();
  aws.table.requests.length = 0;
  await client.call('small', {}, notAsTask, key);
  expect([aws.table.requests.map(({ action }) => action), throttled]).toEqual([['PutItem', 'PutItem'], 0]);
});

test('throttling does not use up the attempts that other failures have', async () => {
  const { client } = await begin();
  aws.table.next(...Array(7).fill('throttle'), 'fail');
  expect(envelopeOf(await client.call('small', {}, notAsTask, key)).data).toBe('done');
});
