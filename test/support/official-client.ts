import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const schemas = { 'elicitation/create': ElicitRequestSchema, 'sampling/createMessage': CreateMessageRequestSchema };
const opened: { close(): Promise<void> }[] = [];

afterAll(() => Promise.all(opened.splice(0).map((client) => client.close())));

/** The official SDK's client, 1.x or 2.x, connected on one revision. It keeps each exchange, and closes with the file. */
export async function officialClient(major: string, revision: string, url: string, token: string, capabilities = {}) {
  const isFirst = major === '1.x';
  const info = { name: 'test', version: '1' };
  const versionNegotiation = revision === '2026-07-28' ? { mode: { pin: revision } } : undefined;
  const client: any = new (isFirst ? Client : v2.Client)(info, { capabilities, versionNegotiation });
  const exchanges: { request: RequestInit; response: Response; body: string }[] = [];
  const transport = new (isFirst ? StreamableHTTPClientTransport : v2.StreamableHTTPClientTransport)(new URL(url), {
    requestInit: { headers: { authorization: `Bearer ${token}` } },
    async fetch(address, request = {}) {
      const response = await fetch(address, request);
      exchanges.push({ request, response, body: await response.clone().text() });
      return response;
    },
  });
  await client.connect(transport);
  opened.push(client);
  expect(transport.protocolVersion).toBe(revision);
  return {
    client,
    exchanges,
    call: (name: string, input: object = {}, options?: object): Promise<any> =>
      client.callTool({ name, arguments: input }, ...(isFirst ? [undefined, options] : [options])),
    /** Says how to answer one kind of question. */
    on: (method: keyof typeof schemas, answer: (params: any) => unknown) =>
      client.setRequestHandler(isFirst ? schemas[method] : method, ({ params }: any) => answer(params)),
  };
}
