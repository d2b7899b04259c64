import fc from 'fast-check';
import { appOf } from '../support/apps.js';
import { connect, modern, modernMeta } from '../support/mcp.js';
import { damage, json, splice, spliced, text } from './arbitraries.js';
import { patience, runs } from './effort.js';
import { app } from './parsing-app.js';
import { expectJsonRpc, messagesOf } from './well-formed.js';

const capabilities = { elicitation: { form: {} } };
const answer = { action: 'accept', content: { name: 'Ada' } };

describe('a cursor', () => {
  it(
    'leads through every visible tool once, at any page size',
    () =>
      fc.assert(
        fc.asyncProperty(
          fc.array(fc.boolean(), { minLength: 1 }),
          fc.integer({ min: 1, max: 5 }),
          async (hidden, pageSize) => {
            const tools = hidden.map((hide, index) => [`k${index}`, hide ? { access: { roles: ['keeper'] } } : {}]);
            const client = connect(appOf(Object.fromEntries(tools), { limits: { pageSize } }));
            const names: string[] = [];
            let cursor: string | undefined;
            do {
              const { result } = await client.send('tools/list', { cursor });
              names.push(...result.tools.map(({ name }: any) => name));
              cursor = result.nextCursor;
            } while (cursor !== undefined);
            expect(names.sort()).toEqual(hidden.flatMap((hide, index) => (hide ? [] : `t_k${index}`)).sort());
          },
        ),
        runs(30),
      ),
    patience,
  );

  it(
    'that is damaged gives -32602, or a page of what the caller may see',
    async () => {
      const client = connect(app);
      const { nextCursor } = (await client.send('tools/list')).result;
      const cursor = fc.oneof(
        json,
        splice.map((edit) => spliced(nextCursor, edit)),
      );
      await fc.assert(
        fc.asyncProperty(cursor, async (one) => {
          const response = await client.send('tools/list', { cursor: one });
          expectJsonRpc(response);
          if (response.error) expect(response.error.code).toBe(-32602);
          else expect(response.body).not.toContain('stress_kept');
        }),
        runs(100),
      );
    },
    patience,
  );
});

describe('a handle', () => {
  const client = connect(app, modern);
  const _meta = { ...modernMeta, 'io.modelcontextprotocol/clientCapabilities': capabilities };
  const ask = (more = {}) => client.send('tools/call', { name: 'stress_ask', _meta, ...more });

  it(
    'is refused with any change, and still works afterwards',
    async () => {
      const { requestState } = (await ask()).result;
      const changed = fc.oneof(
        json,
        splice.map((edit) => spliced(requestState, edit)),
      );
      await fc.assert(
        fc.asyncProperty(changed, async (one) => {
          fc.pre(one !== requestState && one !== null);
          expect((await ask({ requestState: one, inputResponses: { person: answer } })).error.code).toBe(-32602);
        }),
        runs(100),
      );
      expect((await ask({ requestState, inputResponses: { person: answer } })).envelope.data).toEqual(answer);
    },
    patience,
  );

  it('is given to a request whose id is larger than an item of the table', async () => {
    const message = {
      jsonrpc: '2.0',
      id: 'a'.repeat(500_000),
      method: 'tools/call',
      params: { name: 'stress_ask', _meta },
    };
    const { result } = await client.post(message, { 'mcp-method': 'tools/call', 'mcp-name': 'stress_ask' });
    expect(result.resultType).toBe('input_required');
  });

  it(
    'lets no damaged answer reach the handler',
    () =>
      fc.assert(
        fc.asyncProperty(damage, async (harm) => {
          const { requestState } = (await ask()).result;
          const response = await ask({ requestState, inputResponses: harm({ person: answer }) });
          expectJsonRpc(response);
          const data = response.result?.structuredContent;
          if (data) expect(data).toEqual({ action: 'accept', content: { name: expect.any(String) } });
        }),
        runs(30),
      ),
    patience,
  );
});

describe('an event id', () => {
  const client = connect(app, '2025-11-25');
  const poll = (eventId: string) =>
    client.http('GET', '/mcp', undefined, { accept: 'text/event-stream', 'last-event-id': eventId });

  async function ask(id: string | number) {
    const { headers } = await client.send('initialize', { protocolVersion: '2025-11-25', capabilities });
    const call = { jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'stress_ask' } };
    const response = await client.post(call, { 'mcp-session-id': headers['mcp-session-id'] });
    return { eventId: [...response.body.matchAll(/^id: ?(.+)$/gm)].at(-1)![1]!, question: messagesOf(response)[0] };
  }

  it(
    'resumes nothing with any change, and still works afterwards',
    async () => {
      const { eventId } = await ask(1);
      await fc.assert(
        fc.asyncProperty(splice, async (edit) => {
          fc.pre(spliced(eventId, edit).trim() !== eventId);
          expect((await poll(spliced(eventId, edit))).status).toBe(405);
        }),
        runs(100),
      );
      expect((await poll(eventId)).status).toBe(200);
    },
    patience,
  );

  it(
    'brings the result to a request with any id',
    () =>
      fc.assert(
        fc.asyncProperty(fc.oneof(text, fc.maxSafeInteger()), async (id) => {
          const { eventId, question } = await ask(id);
          expect((await client.post({ jsonrpc: '2.0', id: question.id, result: answer })).status).toBe(202);
          expect(messagesOf(await poll(eventId))).toMatchObject([{ id, result: { structuredContent: answer } }]);
        }),
        runs(15),
      ),
    patience,
  );
});
