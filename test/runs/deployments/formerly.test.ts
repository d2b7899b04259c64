import { envelopeOf, eras, message, post } from '../../support/mcp.js';
import { approved, deploy, paid, sleeping } from './versions.js';

const key = { 'idempotency-key': 'once' };
const renamed = (definition: object) => ({ settle: { ...definition, formerly: ['t.pay'] } });
const operators = { operators: { roles: ['lead'] } };

test.each(eras)('on %s, a renamed operation takes over its approval, its task and its key', async (era) => {
  const id = await deploy({ pay: approved }).begin('pay', {}, key);
  const after = deploy(renamed(approved));
  const owner = await after.owner('acme', era);
  expect(await after.approvalOf(id)).toMatchObject({ operation: 't.settle' });
  expect(await owner.start('settle', {}, {}, key)).toBe(id);
  expect((await post(owner, '/rpc', message('rpc.tasks.get', { taskId: id }))).body).toContain('working');
  expect([await after.finish(id), paid]).toEqual(['paid', [{}]]);
});

test('the version before still finishes a task that the renamed operation has played', async () => {
  const before = deploy({ pay: sleeping });
  const id = await (await before.owner()).start('pay');
  await deploy(renamed(sleeping)).playRound();
  expect(await before.finish(id)).toBe('paid');
});

test("a plain call's key and its kept result go with the name, under the new access rule", async () => {
  const large = { idempotent: true, run: () => (paid.push(1), 'kept '.repeat(1000)) };
  const settings = { limits: { resultCharacters: 4000 } };
  const first = await (await deploy({ pay: large }, settings).owner()).call('pay', {}, {}, key);
  const read = { name: 'read_result', arguments: { id: envelopeOf(first).data.keptResult.id } };
  const owner = await deploy(renamed(large), settings).owner();
  expect([envelopeOf(await owner.call('settle', {}, {}, key)).success, paid]).toEqual([true, [1]]);
  expect((await owner.send('tools/call', read)).body).toContain('kept kept');
  const barred = await deploy(renamed({ ...large, access: { roles: ['lead'] } }), settings).owner();
  expect(envelopeOf(await barred.send('tools/call', read)).error.code).toBe('FORBIDDEN');
});

test.each(['operation/old.pay', 'module/old'])('the switch %s holds until it is switched on', async (path) => {
  await deploy({ pay: {} }, operators, 'old').staff('PUT', `/_switches/${path}`);
  const after = deploy({ settle: { formerly: ['old.pay'] } }, operators);
  const call = async () => envelopeOf(await (await after.owner()).call('settle'));
  expect((await call()).error.code).toBe('SWITCHED_OFF');
  await after.staff('DELETE', `/_switches/${path}`);
  expect((await call()).success).toBe(true);
});

test.each<[Record<string, object>, RegExp]>([
  [{ pay: {}, ...renamed({}) }, /t.settle has t.pay in formerly, but that is still served/],
  [{ ...renamed({}), other: { formerly: ['t.pay'] } }, /t.settle and t.other both have t.pay in formerly/],
  [{ settle: { formerly: ['t_pay'] } }, /t.settle: formerly\[0\] is "t_pay".*<module>.<key>/],
  [{ settle: { formerly: 't.pay' } }, /formerly is "t.pay". Give a list/],
])('a former name that is not clear fails at start-up (%#)', (definitions, message) => {
  expect(() => deploy(definitions)).toThrow(message);
});
