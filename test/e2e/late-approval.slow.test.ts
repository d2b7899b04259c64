import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client as Client2, StreamableHTTPClientTransport as Transport2 } from '@modelcontextprotocol/client';
import { Client as Client1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Transport1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { useService } from '../support/service.js';
import { removeScratch, scratch, until } from '../support/scratch.js';

const folder = scratch();
const entry = join(folder, 'handler.ts');
writeFileSync(
  entry,
  `import { appendFileSync } from 'node:fs';
   import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
   import { lambdaHandler } from 'gatehouse-mcp/lambda';
   const pay = defineOperation({
     description: 'For a test.', access: 'authenticated', task: 'optional',
     input: { type: 'object', properties: { ledger: { type: 'string' } } },
     output: { type: 'object', properties: { receipt: { type: 'string' } }, required: ['receipt'] },
     asks: { review: { approval: { roles: ['lead'] } } },
     async run({ ledger }, { ask, step }) {
       await ask.approval('review', { message: 'Pay?' });
       return step('pay', () => (appendFileSync(ledger, 'paid'), { receipt: 'R-1' }));
     },
   });
   export const handler = lambdaHandler(defineApp({ name: 'desk', version: '1', modules: [defineModule({ name: 't', operations: { pay } })] }));`,
);

const service = useService({ entry });
afterAll(removeScratch);

const info = { name: 'test', version: '1' };
const clients: [string, () => any, any, RegExp][] = [
  ['1.x', () => new Client1(info), Transport1, /timed out/],
  ['2.x on 2025', () => new Client2(info), Transport2, /timed out/],
  [
    '2.x on 2026',
    () => new Client2(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    Transport2,
    /waiting-for-approval/,
  ],
];

// Each waits out its client's own time limit of a minute, so they run side by side.
test.concurrent.each(clients)(
  'the official client %s, with default options, gives up; the approved task is done, once',
  async (name, create, Transport, firstAnswer) => {
    const bearer = async (identity: object) => ({ authorization: `Bearer ${await service.token(identity)}` });
    const client = create();
    await client.connect(
      new Transport(new URL(service.url), { requestInit: { headers: await bearer({ sub: name }) } }),
    );
    await client.listTools();
    const ledger = join(folder, name);
    const pay = () => client.callTool({ name: 't_pay', arguments: { ledger } });
    expect(await pay().then(JSON.stringify, String)).toMatch(firstAnswer);

    const headers = await bearer({ sub: 'lena', roles: ['lead'], scopes: ['approvals:decide'] });
    const { items }: any = await (await fetch(`${service.origin}/_approvals`, { headers })).json();
    const { id } = items.find(({ input }: any) => input.ledger === ledger);
    const decision = { method: 'POST', headers, body: '{"action":"approve"}' };
    expect((await fetch(`${service.origin}/_approvals/${id}`, decision)).status).toBe(200);
    await until(() => existsSync(ledger));
    expect([(await pay()).structuredContent, readFileSync(ledger, 'utf8')]).toEqual([{ receipt: 'R-1' }, 'paid']);
    await client.close();
  },
  180_000,
);
