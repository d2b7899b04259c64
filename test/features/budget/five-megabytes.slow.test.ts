import { createRig } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';
import { appOf } from '../../support/apps.js';
import { call, readWhole, rowsOf } from './reader.js';

const budget = 60_000;
const whole = { title: 'Every customer', rows: rowsOf(50_000) };
const app = appOf(
  { big: { run: () => whole }, job: { task: 'optional', run: () => whole } },
  { limits: { resultCharacters: budget } },
);

test('a 5 MB result is read to its end on another instance, each answer in budget', async () => {
  const person = { sub: 'reader' };
  const reply = await call(await createRig(app).connect('2025-11-25', person), 't_big');
  expect(reply.body.length).toBeLessThan(budget);
  const { id, characters } = envelopeOf(reply).data.keptResult;
  expect(characters).toBeGreaterThan(5_000_000);
  const read = await readWhole(await createRig(app).connect('2026-07-28', person), id, budget);
  expect(JSON.stringify(read) === JSON.stringify(whole)).toBe(true);
}, 120_000);

test("a task's 5 MB result is kept too", async () => {
  const rig = createRig(app);
  const client = await rig.connect();
  const task = await client.start('job');
  await rig.drain();
  const { id } = (await client.ending(task)).data.keptResult;
  const last = await call(client, 'read_result', { id, pointer: '/rows', offset: 49_999 });
  expect(envelopeOf(last).data).toEqual({ value: whole.rows.slice(-1), total: 50_000 });
}, 120_000);
