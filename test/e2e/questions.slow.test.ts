import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { startLocal, type LocalService } from '../../src/dev/local/service.js';
import { createUserAgent } from '../auth/user-agent.js';
import { removeScratch, scratch, until } from '../support/scratch.js';

let service: LocalService;
const lines: string[] = [];
const clients: any[] = [];

beforeAll(async () => {
  const onOutput = (line: string) => lines.push(line);
  service = await startLocal({
    entry: 'src/handler.ts',
    port: 0,
    dataDirectory: scratch(),
    freshInstances: true,
    onOutput,
  });
});

afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

afterAll(async () => {
  await service?.close();
  removeScratch();
});

const info = { name: 'test', version: '1' };
const capabilities = { elicitation: { form: {}, url: {} }, sampling: { tools: {} } };
const schemas = { 'elicitation/create': ElicitRequestSchema, 'sampling/createMessage': CreateMessageRequestSchema };
const caller = { sub: 'ada', roles: ['clients-writer'], scopes: ['clients:write'] };

async function completePage(url: string, secret: string) {
  const browser = createUserAgent(service.origin);
  const csrf = /name="csrf" value="([^"]+)"/.exec((await browser.logIn(url, caller.sub)).text)?.[1] ?? '';
  return (await browser.step(url, new URLSearchParams({ csrf, 'field-0': secret }))).status;
}

describe.each([
  ['1.x', '2025-11-25'],
  ['2.x', '2025-11-25'],
  ['2.x', '2026-07-28'],
])('the official %s client on %s, with a fresh instance for each request,', (major, version) => {
  const polling = version === '2025-11-25';

  async function connect() {
    const versionNegotiation = polling ? undefined : { mode: { pin: version } };
    const client: any =
      major === '1.x' ? new Client1(info, { capabilities }) : new Client(info, { capabilities, versionNegotiation });
    const bodies: string[] = [];
    let polls = 0;
    const transport = new (major === '1.x' ? Transport1 : StreamableHTTPClientTransport)(new URL(service.url), {
      requestInit: { headers: { authorization: `Bearer ${await service.token(caller)}` } },
      async fetch(url, init) {
        const response = await fetch(url, init);
        bodies.push(String(init?.body), await response.clone().text());
        if (new Headers(init?.headers).has('last-event-id')) polls++;
        return response;
      },
    });
    await client.connect(transport);
    clients.push(client);
    expect(transport.protocolVersion).toBe(version);

    async function call(name: string, input: object) {
      const request = { name, arguments: input };
      const options = { timeout: 110_000 };
      const result = await (major === '1.x'
        ? client.callTool(request, undefined, options)
        : client.callTool(request, options));
      const { data, error } = JSON.parse(result.content[0].text);
      return data ?? error;
    }

    /** Waits until a poll has come back with no news. A 2026 client does not poll. */
    async function dawdle() {
      const before = polls;
      await (polling ? until(() => polls > before) : sleep(1000));
    }

    /** Answers slowly, and gives the questions as they come. */
    function answer(method: keyof typeof schemas, reply: (params: any) => object) {
      const asked: any[] = [];
      client.setRequestHandler(major === '1.x' ? schemas[method] : method, async ({ params }: any) => {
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
    expect([...bodies, ...lines].join()).not.toContain(secret);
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
