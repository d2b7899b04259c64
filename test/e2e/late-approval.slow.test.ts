import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useService } from '../support/service.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { officialClient } from '../support/official-client.js';
import { post, read } from '../support/mcp.js';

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

const clients: [string, string, RegExp][] = [
  ['1.x', '2025-11-25', /timed out/],
  ['2.x', '2025-11-25', /timed out/],
  ['2.x', '2026-07-28', /waiting-for-approval/],
];

// Each waits out its client's own time limit of a minute, so they run side by side.
test.concurrent.each(clients)(
  'the official %s client on %s, with default options, gives up; the approved task is done, once',
  async (major, revision, firstAnswer) => {
    const name = `${major}-${revision}`;
    const { client, call } = await officialClient(major, revision, service.url, await service.token({ sub: name }));
    await client.listTools();
    const ledger = join(folder, name);
    const pay = () => call('t_pay', { ledger });
    expect(await pay().then(JSON.stringify, String)).toMatch(firstAnswer);

    const lead = await service.as({ sub: 'lena', roles: ['lead'], scopes: ['approvals:decide'] });
    const { items } = read(await lead.request({ method: 'GET', url: '/_approvals' })).json;
    const { id } = items.find(({ input }: any) => input.ledger === ledger);
    expect((await post(lead, `/_approvals/${id}`, { action: 'approve' })).status).toBe(200);
    await until(() => existsSync(ledger));
    expect([(await pay()).structuredContent, readFileSync(ledger, 'utf8')]).toEqual([{ receipt: 'R-1' }, 'paid']);
  },
  180_000,
);
