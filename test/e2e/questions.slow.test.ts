import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { createUserAgent, csrfIn } from '../auth/user-agent.js';
import { until } from '../support/scratch.js';
import { envelopeIn } from '../support/mcp.js';
import { officialClient } from '../support/official-client.js';
import { useService } from '../support/service.js';

const service = useService({ freshInstances: true });
const capabilities = { elicitation: { form: {}, url: {} }, sampling: { tools: {} } };
const caller = { sub: 'ada', roles: ['clients-writer'], scopes: ['clients:write'] };

async function completePage(url: string, secret: string) {
  const browser = createUserAgent(service.origin);
  const csrf = csrfIn((await browser.logIn(url, caller.sub)).text);
  return (await browser.step(url, new URLSearchParams({ csrf, 'field-0': secret }))).status;
}

describe.each([
  ['1.x', '2025-11-25'],
  ['2.x', '2025-11-25'],
  ['2.x', '2026-07-28'],
])('the official %s client on %s, with a fresh instance for each request,', (major, version) => {
  const polling = version === '2025-11-25';

  async function connect() {
    const official = await officialClient(major, version, service.url, await service.token(caller), capabilities);
    const polls = () =>
      official.exchanges.filter(({ request }) => new Headers(request.headers).has('last-event-id')).length;
    const bodies = () => official.exchanges.flatMap(({ request, body }) => [request.body, body]);

    async function call(name: string, input: object) {
      const { data, error } = envelopeIn(await official.call(name, input, { timeout: 110_000 }));
      return data ?? error;
    }

    /** Waits until a poll has come back with no news. A 2026 client does not poll. */
    async function dawdle() {
      const before = polls();
      await (polling ? until(() => polls() > before) : sleep(1000));
    }

    /** Answers slowly, and gives the questions as they come. */
    function answer(method: Parameters<typeof official.on>[0], reply: (params: any) => object) {
      const asked: any[] = [];
      official.on(method, async (params) => {
        asked.push(params);
        await dawdle();
        return reply(params);
      });
      return asked;
    }

    const { id, displayName } = await call('clients_create', { displayName: `Acme ${randomUUID()}` });
    return { call, answer, dawdle, bodies, id, displayName };
  }

  test('deletes a client when the form is accepted, and not when it is declined', async () => {
    const { call, answer, id, displayName } = await connect();
    const replies = [{ action: 'decline' }, { action: 'accept', content: { confirm: true } }];
    const asked = answer('elicitation/create', () => replies.shift()!);
    expect(await call('clients_delete', { id })).toEqual({ deleted: false });
    expect(await call('clients_delete', { id })).toEqual({ deleted: true });
    expect(await call('clients_get', { id })).toMatchObject({ status: 404 });
    expect(asked).toHaveLength(2);
    expect(asked[1]).toMatchObject({
      message: expect.stringContaining(displayName),
      requestedSchema: { properties: { confirm: { type: 'boolean' } } },
    });
  });

  test('finishes a URL question whose page is completed after the user agreed to open it', async () => {
    const { call, answer, dawdle, bodies, id } = await connect();
    const secret = `sk-${randomUUID()}`;
    let visit: Promise<number> | undefined;
    const asked = answer('elicitation/create', ({ url }) => {
      visit ??= dawdle().then(() => completePage(url, secret));
      return { action: 'accept' };
    });
    expect(await call('clients_setApiKey', { id })).toEqual({ saved: true });
    expect(await visit).toBe(303);
    expect(asked).toMatchObject([{ mode: 'url', url: expect.stringContaining(service.origin) }]);
    expect([...bodies(), ...service.output].join()).not.toContain(secret);
  });

  test("runs the tool that the model calls, and takes the model's final answer", async () => {
    const { call, answer, displayName } = await connect();
    const use = { type: 'tool_use', id: 'use-1', name: 'names_in_use', input: { prefix: displayName } };
    const replies = [
      { stopReason: 'toolUse', content: [use] },
      { stopReason: 'endTurn', content: { type: 'text', text: 'Apex' } },
    ];
    const asked = answer('sampling/createMessage', () => ({ role: 'assistant', model: 'test', ...replies.shift() }));
    expect(await call('clients_suggestName', { about: 'Makes anvils.' })).toEqual({ suggestion: 'Apex' });
    expect(asked).toHaveLength(2);
    expect(asked[0].tools).toMatchObject([{ name: 'names_in_use', inputSchema: { type: 'object' } }]);
    expect(asked[1].messages).toMatchObject([
      { role: 'user', content: { text: 'Makes anvils.' } },
      { role: 'assistant', content: [use] },
      {
        role: 'user',
        content: [{ type: 'tool_result', toolUseId: 'use-1', content: [{ text: JSON.stringify([displayName]) }] }],
      },
    ]);
  });
});
