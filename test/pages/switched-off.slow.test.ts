import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createUserAgent } from '../auth/user-agent.js';
import { removeScratch, scratch, until } from '../support/scratch.js';
import { mcpClient } from '../support/mcp.js';
import { startService } from '../support/service.js';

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
  const service = await startService({ entry, freshInstances: true });
  try {
    const capabilities = { elicitation: { url: {} }, extensions: { 'io.modelcontextprotocol/tasks': {} } };
    const client = mcpClient(await service.as({ sub: 'ada', tenant: 'acme' }), '2026-07-28', capabilities);
    const { taskId } = (await client.send('tools/call', { name: 't_ask' })).result;
    const asked = await until(
      async () => (await client.send('tasks/get', { taskId }, { 'mcp-name': taskId })).result.inputRequests,
    );
    const link = Object.values<any>(asked)[0].params.url;
    const operator = await service.as({ roles: ['operator'], scopes: ['switches:manage'] });
    await operator.request({ method: 'PUT', url: '/_switches/tenant/acme', body: '{"reason":"<b>Moving</b>"}' });

    const browser = createUserAgent(service.origin);
    const refused = await browser.logIn(link, 'ada');
    expect([refused.status, refused.text]).toEqual([403, expect.stringContaining('Reason: &#60;b&#62;Moving')]);
    await operator.request({ method: 'DELETE', url: '/_switches/tenant/acme' });
    expect((await browser.open(link)).text).toContain('Which word?');
  } finally {
    await service.close();
  }
}, 120_000);
