import { z } from 'zod';
import { testClient } from '../../src/dev/testing/index.js';
import { appOf } from '../support/apps.js';
import { post, toolCall } from '../support/mcp.js';

const dated = z.object({ cents: z.number(), on: z.iso.date().transform((day) => new Date(day)) });
const input = { cents: 5, on: '2030-01-01' };
const client = testClient(
  appOf(
    {
      pay: { input: dated, audit: ['/cents'] },
      refund: {
        ...{ input: dated, audit: ['/cents'], task: 'optional', asks: { review: { approval: { roles: ['lead'] } } } },
        run: (_input: unknown, { ask }: any) => ask.approval('review', { message: 'Refund?' }),
      },
      renamed: {
        input: dated.transform(({ cents, on }) => ({ amount: cents, on })),
        audit: ['/cents', '/on'],
      },
      plain: { input: { type: 'object', properties: { cents: { type: 'integer' } } }, audit: ['/cents'] },
    } as never,
    { audit: true },
  ),
);
const clerk = client.as({ sub: 'clerk' });
const inputsOf = (name: string) =>
  client.audit.filter(({ api }) => api.operation === name).map(({ unmapped }) => unmapped.input);

afterAll(() => client.close());

test('the named parts are recorded though a schema library makes a value that JSON cannot hold', async () => {
  await clerk.call('t.pay' as never, input as never);
  expect(inputsOf('t.pay')).toEqual([{ '/cents': 5 }, { '/cents': 5 }]);
});

test("a part that a library's transform renames is recorded as it was sent", async () => {
  await clerk.call('t.renamed' as never, input as never);
  expect(inputsOf('t.renamed')).toEqual(Array(2).fill({ '/cents': 5, '/on': '2030-01-01T00:00:00.000Z' }));
});

// The call and the inbox are first used at once, which jest's ESM loader fails unless their code is loaded already.
test('so are they in the records of a task and of its approval', async () => {
  const lead = client.as({ sub: 'lead', roles: ['lead'] });
  const refunding = clerk.call('t.refund' as never, input as never);
  await lead.decide((await lead.nextApproval()).id, { action: 'approve' });
  await refunding;
  expect([...inputsOf('t.refund'), ...inputsOf('approval.approve')].slice(0, 4)).toEqual(
    Array(4).fill({ '/cents': 5 }),
  );
});

test("a caller's own key cannot pass for the mark of such a value", async () => {
  await clerk.call('t.plain' as never, { '~unparsed': { cents: 1 } } as never);
  expect(inputsOf('t.plain')).toEqual([undefined, undefined]);
});

test('a tools/call that is sent as a notification runs nothing, and is not recorded as done', async () => {
  const body = JSON.stringify({ jsonrpc: '2.0', method: 'tools/call', params: { name: 't_plain' } });
  expect((await clerk.request({ method: 'POST', url: '/mcp', body })).status).toBe(202);
  expect(client.audit.at(-1)).toMatchObject({ api: { operation: 'tools/call' }, status_code: 'invalid' });
});

test('half of a surrogate pair cannot make a record that a strict reader refuses', async () => {
  const call = (name: string, cents: unknown) => post(clerk, '/mcp', toolCall(name, { cents }));
  await call('t_plain', { '\ud83d': ['\ude00 😀'] });
  await call('t_\ud83d', 1);
  expect(client.audit.slice(-2).map(({ unmapped }) => unmapped.input ?? unmapped.name)).toEqual([
    { '/cents': { '\ufffd': ['\ufffd 😀'] } },
    't_\ufffd',
  ]);
});
