import { problems } from '../../src/index.js';
import { testClient } from '../../src/dev/testing/index.js';
import { appOf } from '../support/apps.js';
import { briefly, createTrail } from './trail.js';

const trail = createTrail();
const client = testClient(
  appOf(
    { pay: { rest: 'POST /pay' }, export: { rest: 'POST /export' } },
    {
      audit: { sink: trail.sink },
      tenant: 'org',
      operators: { roles: ['operator'] },
      policy({ tenant }) {
        if (tenant === 'unreadable') throw new Error('The plans cannot be read.');
        return ({ name }) => name !== 't.export' || problems.notFound('Not in this plan.');
      },
    },
  ),
);
const operator = client.as({ sub: 'olga', roles: ['operator'], scopes: ['switches:manage'] });
const post = (url: string, tenant = 'acme') => client.as({ tenant }).request({ method: 'POST', url, body: '{}' });

afterEach(() => void (trail.isDown = false));
afterAll(() => client.close());

test.each([
  ['operation', 't.pay'],
  ['tenant', 'acme'],
])('a switch of the %s is recorded with its operator and reason, and so is what it stops', async (type, uid) => {
  const url = `/_switches/${type}/${uid}`;
  await operator.request({ method: 'PUT', url, body: JSON.stringify({ reason: 'An agent is looping.' }) });
  await post('/pay');
  await operator.request({ method: 'DELETE', url });
  const records = trail.take();
  expect(briefly(records)).toEqual(['switch.off done', 't.pay denied', 'switch.on done']);
  expect(records[0]).toMatchObject({
    actor: { user: { uid: 'olga' } },
    resources: [{ type, uid }],
    unmapped: { reason: 'An agent is looping.' },
  });
});

test('a try at a switch by someone who is no operator, or at one that does not exist, is recorded', async () => {
  await client.as({ tenant: 'acme' }).request({ method: 'PUT', url: '/_switches/operation/t.pay' });
  await operator.request({ method: 'PUT', url: '/_switches/operation/t.missing' });
  expect(briefly(trail.take())).toEqual(['denied', 'unknown'].map((end) => `PUT /_switches/{kind}/{name} ${end}`));
});

test('a sink that fails does not keep an operator from a switch', async () => {
  trail.isDown = true;
  const url = '/_switches/client/runaway';
  expect((await operator.request({ method: 'PUT', url })).status).toBe(200);
  expect(client.logs.at(-1)).toMatchObject({ record: { api: { operation: 'switch.off' } } });
});

test("a policy's refusal is a denial whatever its problem, and its outage is a failure", async () => {
  await post('/export');
  await post('/pay', 'unreadable');
  expect(briefly(trail.take())).toEqual(['t.export denied', 't.pay failed']);
});

test("a list that fails for the policy's outage is recorded with that problem", async () => {
  await expect(client.as({ tenant: 'unreadable' }).listTools()).rejects.toThrow();
  expect(trail.take().at(-1)).toMatchObject({ status_code: 'failed', status_detail: 'access-unknown' });
});
