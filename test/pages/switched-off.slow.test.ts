import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HttpRequest } from '../../src/index.js';
import { startLocal } from '../../src/dev/local/service.js';
import { createUserAgent } from '../auth/user-agent.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { mcpClient } from '../support/mcp.js';

const entry = join(scratch(), 'handler.ts');
writeFileSync(
  entry,
  `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
   import { lambdaHandler } from 'gatehouse-mcp/lambda';
   const ask = defineOperation({
     description: 'Asks on the hosted page.',
     access: 'authenticated',
     task: 'required',
     asks: { q: { page: { title: 'Word', fields: { type: 'object', properties: { word: { type: 'string' } } } } } },
     run: (_input, context) => context.ask.url('q', { message: 'Which word?' }),
   });
   const modules = [defineModule({ name: 't', operations: { ask } })];
   export const handler = lambdaHandler(
     defineApp({ name: 'a', version: '1', tenant: 'org', operators: { roles: ['operator'] }, modules }),
   );`,
);

afterAll(removeScratch);

test("a task's page says that its tenant is switched off, and shows the question again afterwards", async () => {
  // Each request meets a new instance, which reads the switches at once.
  const service = await startLocal({ entry, port: 0, dataDirectory: scratch(), freshInstances: true });
  const as = (token: string) => async (request: HttpRequest) => {
    const headers = { ...request.headers, authorization: `Bearer ${token}` };
    const response = await fetch(service.origin + request.url, { ...request, headers } as RequestInit);
    return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
  };
  try {
    const capabilities = { elicitation: { url: {} }, extensions: { 'io.modelcontextprotocol/tasks': {} } };
    const request = as(await service.token({ sub: 'ada', tenant: 'acme' }));
    const client = mcpClient({ request }, '2026-07-28', capabilities);
    const { taskId } = (await client.send('tools/call', { name: 't_ask' })).result;
    const asked = await until(
      async () => (await client.send('tasks/get', { taskId }, { 'mcp-name': taskId })).result.inputRequests,
    );
    const link = Object.values<any>(asked)[0].params.url;
    const operator = as(await service.token({ roles: ['operator'], scopes: ['switches:manage'] }));
    await operator({ method: 'PUT', url: '/_switches/tenant/acme', body: '{"reason":"<b>Moving</b>"}' });

    const browser = createUserAgent(service.origin);
    const refused = await browser.logIn(link, 'ada');
    expect([refused.status, refused.text]).toEqual([403, expect.stringContaining('Reason: &#60;b&#62;Moving')]);
    await operator({ method: 'DELETE', url: '/_switches/tenant/acme' });
    expect((await browser.open(link)).text).toContain('Which word?');
  } finally {
    await service.close();
  }
}, 120_000);
