// What middleware is told and can do at each door. That it can refuse at every one is a row of the gate's test.
import { defineApp, defineModule, problems, type Middleware } from '../../src/index.js';
import { operation } from '../support/apps.js';
import { createRig } from '../support/rig.js';
import { envelopeOf } from '../support/mcp.js';
import { appWith } from './gate/app.js';

const skill = { uri: 'skill://letters/SKILL.md' };
const view = { uri: 'ui://view/plain/0.html' };
const key = { 'idempotency-key': 'key' };

async function visit(middleware: Middleware) {
  const rig = createRig(appWith('authenticated', { middleware: [middleware] }));
  return { ...rig, client: await rig.connect() };
}

test('middleware is told each door, under a name that no call has unless it gets that input', async () => {
  const told: string[] = [];
  const { client } = await visit(({ door, name }, next) => (told.push(`${door} ${name}`), next()));
  for (let times = 0; times < 2; times++) await client.call('plain', {}, {}, key);
  const { id } = envelopeOf(await client.call('large')).data.keptResult;
  await client.send('tools/call', { name: 'read_result', arguments: { id } });
  const task = await client.start('job');
  await client.get(task);
  await client.ask('cancel', task);
  for (const params of [skill, view]) await client.send('resources/read', params);
  await client.send('events/poll', { name: 't.happened' });
  const ref = { type: 'ref/resource', uri: 'test://template/{id}' };
  await client.send('completion/complete', { ref, argument: { name: 'id', value: '' } });
  expect(told).toEqual([
    ...['call t.plain', 'repeat t.plain', 'call t.large', 'result result:t.large', 'call t.job', 'run run:t.job'],
    ...['skill skill:s.letters', 'view view:plain', 'event event:t.happened'],
    'completion complete:resource:t.template',
  ]);
});

test('a result of its own counts only for a call', async () => {
  const { client } = await visit(({ door }, next) => (door === 'call' ? next() : { kind: 'ok', data: 'cached' }));
  const task = await client.start('job');
  expect((await client.get(task)).status).toBe('working');
  expect((await client.send('resources/read', view)).body).toContain('A plain view');
  expect((await client.send('resources/read', skill)).result.contents[0].text).toContain('name: letters');
});

test('middleware that throws gives away nothing, not even a list with gaps, and the log has the cause', async () => {
  const { connect, logs } = await visit(({ door }, next) =>
    door === 'run' ? Promise.reject(new Error('Down.')) : next(),
  );
  const client = await connect('2025-11-25');
  const task = await client.start('job');
  expect([(await client.ask('get', task)).result, (await client.send('tasks/list')).result]).toEqual([
    undefined,
    undefined,
  ]);
  expect(logs).toContainEqual(
    expect.objectContaining({ message: 'middleware failed', error: expect.objectContaining({ message: 'Down.' }) }),
  );
});

test("a module's middleware guards its tasks, with the module's storage, and an operation's own is left out", async () => {
  const suspended: Middleware = async ({ context: { storage, caller } }, next) =>
    (await storage.collection('suspended').get(caller.subject)) ? problems.forbidden('Suspended.') : next();
  const ofInput: Middleware = ({ input }: any, next) => (input.order.id === 7 ? next() : problems.forbidden('No.'));
  const operations = {
    job: operation({ task: 'required', input: { type: 'object' }, middleware: [ofInput] }),
    suspend: operation({
      run: (_input, { storage, caller }) => storage.collection('suspended').put(caller.subject, 1),
    }),
  };
  const modules = [defineModule({ name: 't', storage: true, middleware: [suspended], operations })];
  const { connect, drain } = createRig(defineApp({ name: 'test', version: '1', modules }));
  const client = await connect();
  const task = await client.start('job', { order: { id: 7 } });
  await drain();
  expect((await client.ending(task)).data).toEqual({ order: { id: 7 } });
  await client.call('suspend');
  expect((await client.ask('get', task)).error.message).toContain('Suspended.');
});
