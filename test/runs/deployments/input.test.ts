import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { accept } from '../../support/questions.js';
import { envelopeOf } from '../../support/mcp.js';
import { skip } from '../../support/rig.js';
import { approved, deploy, paid, schema, sleeping } from './versions.js';

const integer = { type: 'integer' };
const closed = { additionalProperties: false };
const amount = schema({ amount: integer });
const withDefault = schema({ amount: integer, keepDays: { ...integer, default: 30 } });
const inCents = z.number().transform((euros) => euros * 100);

async function across(task: object, before: unknown, after: unknown, sent: object = { amount: 500 }) {
  const id = await deploy({ pay: { ...task, input: before } }).begin('pay', sent);
  return deploy({ pay: { ...task, input: after } }, { version: '2' }).finish(id);
}

test.each<[string, unknown, unknown, object, object?]>([
  ['a new default', amount, withDefault, { amount: 500, keepDays: 30 }],
  [
    'a new default in a list',
    schema({ rows: { type: 'array', items: amount } }),
    schema({ rows: { type: 'array', items: withDefault } }),
    { rows: [{ amount: 1, keepDays: 30 }] },
    { rows: [{ amount: 1 }] },
  ],
  ['the slip of a model, mended again', amount, withDefault, { amount: 500, keepDays: 30 }, { amount: '500' }],
  [
    "zod's new default, and its transform only once",
    z.object({ amount: inCents }),
    z.object({ amount: inCents, keepDays: z.number().default(30) }),
    { amount: 50_000, keepDays: 30 },
  ],
  [
    'a new transform, which no JSON Schema shows',
    z.object({ amount: z.number() }),
    z.object({ amount: inCents }),
    { amount: 50_000 },
  ],
  [
    'its dates',
    z.object({ at: z.string().transform((text) => new Date(text)) }),
    z.object({ at: z.string().transform((text) => new Date(text)), days: z.number().default(1) }),
    { at: new Date(0), days: 1 },
    { at: new Date(0).toISOString() },
  ],
])(
  'a task that sleeps through a deployment gets %s',
  async (_what, before, after, expected, sent = { amount: 500 }) => {
    expect([await across(sleeping, before, after, sent), paid]).toEqual(['paid', [expected]]);
  },
);

const cents = { cents: { ...integer, default: 100_000 } };

describe.each([
  ['sleeps', sleeping],
  ['waits for approval', approved],
])('a task that %s pays nothing after', (_what, task) => {
  test.each<[string, unknown, unknown]>([
    ['a rename in a closed schema', schema({ amount: integer }, closed), schema(cents, closed)],
    ['a rename in an open one', amount, schema(cents)],
    ['a rename with no default', amount, schema({ cents: integer })],
    ['a rename in zod', z.object({ amount: z.number().optional() }), z.object({ cents: z.number().optional() })],
    ['a bound that its input breaks', amount, schema({ amount: { ...integer, maximum: 100 } })],
  ])('%s', async (_change, before, after) => {
    expect([await across(task, before, after), paid]).toEqual([expect.stringMatching(/^REPLAY_MISMATCH.*amount/), []]);
  });
});

test.each<[string, unknown, unknown, object?]>([
  ['a new default', amount, withDefault],
  ['another default', withDefault, schema({ amount: integer, keepDays: { ...integer, default: 1 } })],
  ['another transform', z.object({ amount: z.number() }), z.object({ amount: inCents })],
  ['a meaning for a stray member', amount, schema({ amount: integer, cents: integer }), { amount: 5, cents: 900 }],
])('an approved input does not run with %s', async (_what, before, after, sent = { amount: 500 }) => {
  expect([await across(approved, before, after, sent), paid]).toEqual([
    expect.stringMatching(/^REPLAY_MISMATCH.*approval was asked/),
    [],
  ]);
});

describe('a task that has debited by a default', () => {
  const transfer = {
    task: 'required',
    async run({ fee }: any, { step, sleep }: any) {
      await step('debit', () => paid.push(fee));
      await sleep(60);
      await step('credit', () => paid.push(fee));
      return 'paid';
    },
  };
  const fee = (cents: object) => schema({ fee: { ...schema({ cents }), default: {} } });
  const zodFee = (cents: z.ZodType) => z.object({ fee: z.object({ cents }).prefault({} as never) });
  const five = { cents: 5 };

  test.each<[string, unknown, unknown]>([
    ['JSON Schema', fee({ default: 5 }), fee({ default: 500 })],
    ['zod', zodFee(z.number().default(5)), zodFee(z.number().default(500))],
  ])('credits the same after %s has changed it', async (_library, before, after) => {
    expect([await across(transfer, before, after, {}), paid]).toEqual(['paid', [five, five]]);
  });

  test.each<[string, unknown, unknown]>([
    ['JSON Schema', fee({ default: 5 }), fee({ type: 'string', default: '5 EUR' })],
    ['zod', zodFee(z.number().default(5)), zodFee(z.string().default('5 EUR'))],
  ])('fails if %s no longer takes it', async (_library, before, after) => {
    expect([await across(transfer, before, after, {}), paid]).toEqual([
      expect.stringMatching(/^REPLAY_MISMATCH.*default/),
      [five],
    ]);
  });

  test('credits the same after a second change too', async () => {
    const id = await deploy({ pay: { ...transfer, input: fee({ default: 5 }) } }).begin('pay');
    const twice = { ...transfer, run: (input: any, c: any) => transfer.run(input, { ...c, sleep: sleepTwice(c) }) };
    const sleepTwice = (c: any) => () => c.sleep(60).then(() => c.sleep(60));
    skip(61);
    await deploy({ pay: { ...twice, input: fee({ default: 50 }) } }).playRound();
    const last = deploy({ pay: { ...twice, input: fee({ default: 500 }) } });
    expect([await last.finish(id), paid]).toEqual(['paid', [five, five]]);
  });
});

test('an approved input runs after a change that leaves it as it was', async () => {
  const after = schema({ amount: { ...integer, description: 'In cents.' }, note: { type: 'string' } }, closed);
  expect([await across(approved, amount, after), paid]).toEqual(['paid', [{ amount: 500 }]]);
});

test('an id or a time that a default made stays as it was approved', async () => {
  const made = { id: z.string().default(() => randomUUID()), at: z.number().default(() => Date.now()) };
  const before = deploy({ pay: { ...approved, input: z.object(made) } });
  const id = await before.begin('pay');
  const { input } = await before.approvalOf(id);
  const after = deploy({ pay: { ...approved, input: z.object({ ...made, note: z.string().optional() }) } });
  expect([await after.finish(id), paid]).toEqual(['paid', [input]]);
});

test("a new version with the same schema leaves today's date as it was filled in", async () => {
  const today = () => new Date(Date.now()).toISOString().slice(0, 10);
  const input = z.object({
    day: z
      .string()
      .optional()
      .transform((day) => day ?? today()),
  });
  const task = { ...sleeping, input, task: { mode: 'required', retentionSeconds: 3 * 86_400 } };
  const id = await deploy({ pay: task }).begin('pay');
  const day = today();
  skip(86_400);
  expect([await deploy({ pay: task }, { version: '2' }).finish(id), paid]).toEqual(['paid', [{ day }]]);
});

test('a refinement that depends on the time does not fail a task at a deployment', async () => {
  const input = z.object({ at: z.number().refine((at) => at > Date.now()) });
  expect(await across(sleeping, input, input, { at: Date.now() + 60_000 })).toBe('paid');
});

test('what a check made of the input is kept, or the task fails', async () => {
  const capped = { ...sleeping, check: (input: any) => void (input.amount = 100) };
  const harmless = schema({ amount: integer, note: {} });
  expect([await across(capped, amount, harmless), paid]).toEqual(['paid', [{ amount: 100 }]]);
  expect([await across(capped, amount, withDefault), paid.at(-1)]).toEqual(['paid', { amount: 100, keepDays: 30 }]);
  const inZod = z.object({ amount: z.number() });
  expect(await across(capped, inZod, inZod.extend({ days: z.number().default(1) }))).toMatch(
    /^REPLAY_MISMATCH.*its check/,
  );
});

test('a change that check makes to an input with a date is never dropped in silence', async () => {
  const input = z.object({ amount: z.number(), at: z.string().transform((text) => new Date(text)) });
  const rig = deploy({ pay: { ...sleeping, input, check: (given: any) => void (given.amount = 100) } });
  const reply = await (await rig.owner()).call('pay', { amount: 500, at: '2026-01-01' });
  expect(envelopeOf(reply).error.code).toBe('INTERNAL_ERROR');
  expect(JSON.stringify(rig.logs)).toContain('check changed the input');
});

test('an approver who is asked after the deployment is shown the input that will run', async () => {
  const run = async (input: unknown, context: any) => (await context.sleep(60), approved.run(input, context));
  const id = await deploy({ pay: { ...approved, input: amount, run } }).begin('pay', { amount: 500 });
  const after = deploy({ pay: { ...approved, input: withDefault, run } });
  skip(61);
  await after.playRound();
  const { input } = await after.approvalOf(id);
  expect([input, await after.finish(id), paid]).toEqual([{ amount: 500, keepDays: 30 }, 'paid', [input]]);
});

test('a call that waits for a form gets a new default too', async () => {
  const asking = {
    asks: { sure: { form: schema({}) } },
    run: async (input: unknown, { ask }: any) => (await ask.form('sure', { message: 'Sure?' }), input),
  };
  const first = await (await deploy({ pay: { ...asking, input: amount } }).owner()).call('pay', { amount: 5 });
  const more = { requestState: first.result.requestState, inputResponses: { sure: accept({}) } };
  const later = await deploy({ pay: { ...asking, input: withDefault } }).owner();
  expect(envelopeOf(await later.call('pay', { amount: 5 }, more)).data).toEqual({ amount: 5, keepDays: 30 });
});

test('with startedVersion a run keeps its list, and each vendor is paid once', async () => {
  const payAll = (vendors: (version: string) => string[]) => ({
    task: 'required',
    async run(_input: unknown, { step, sleep, startedVersion }: any) {
      for (const vendor of vendors(startedVersion)) {
        await step('pay', () => paid.push(vendor));
        await sleep(60);
      }
      return startedVersion;
    },
  });
  const id = await deploy({ pay: payAll(() => ['b', 'c']) }).begin('pay');
  const after = deploy(
    { pay: payAll((version) => (version === '1' ? ['b', 'c'] : ['a', 'b', 'c'])) },
    { version: '2' },
  );
  expect([await after.finish(id), paid.splice(0)]).toEqual(['1', ['b', 'c']]);
  expect([await after.finish(await after.begin('pay')), paid]).toEqual(['2', ['a', 'b', 'c']]);
});
