// An imported module that acts as its caller, with the real pages, a mock provider, tenants, approvals and a budget.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineApp, defineModule } from 'gatehouse-mcp';
import { connectionSettings } from '../../../src/aws/connections.js';
import { client, startProvider } from '../../features/connections/providers.js';
import { accept, questionClient } from '../../support/questions.js';
import { aws, createRig } from '../../support/rig.js';
import { envelopeOf, eras } from '../../support/mcp.js';
import { signedInBrowser } from '../../support/signed-in-browser.js';
import { documentOf, json, text, write } from './imported.js';

const provider = await startProvider('entra');
afterAll(() => provider.close());

// The API repeats each request's token, and has a long answer for /long.
const { reply } = provider.mock;
provider.mock.reply = async (seen, raw) => {
  const response = await reply(seen, raw);
  if (!seen.url.startsWith('/api') || !response?.ok) return response;
  return Response.json({ token: seen.headers.authorization, rest: 'x'.repeat(seen.url.endsWith('long') ? 9000 : 0) });
};
const writes = () => provider.mock.seen.filter(({ method }) => method === 'PATCH');

const flows = { authorizationCode: { authorizationUrl: '/auth', tokenUrl: '/token' } };
const { directory } = await write(
  documentOf(
    {
      read: { at: 'GET /notes/{id}' },
      rename: { at: 'PATCH /notes/{id}', requestBody: json({ properties: { text } }) },
    },
    {
      servers: [{ url: `${provider.mock.url}/api` }],
      security: [{ it: ['offline_access'] }],
      components: { securitySchemes: { it: { type: 'oauth2', flows } } },
    },
  ),
);

// The edits that docs/importing.md suggests.
const file = join(directory, 'operations/rename.ts');
const edits = `task: 'optional', idempotent: true, rest: 'POST /approved',
  asks: { review: { approval: { roles: ['lead'] } } },
  async run(input, { connections, ask, sleep, step }) {
    await ask.approval('review', { message: 'Rename?' });
    await sleep(7200);
    return step('rename', () => $1);
  },
});`;
writeFileSync(file, readFileSync(file, 'utf8').replace(/run: .*?(callApi\(.*\)),\s*\}\);/s, edits));
const { read, rename: approved } = await import(join(directory, 'operations.ts'));

const app = defineApp({
  name: 'test',
  version: '1',
  rpc: true,
  tenant: 'org',
  audit: true,
  limits: { resultCharacters: 4000 },
  modules: [defineModule({ name: 't', operations: { read, approved } })],
});

let tenants = 0;

async function setUp(era?: (typeof eras)[number]) {
  const trail: unknown[] = [];
  const rig = createRig(app, {
    connectionSettings: async (name) =>
      connectionSettings({ GATEHOUSE_CONNECTION_CRM_SECRET: JSON.stringify(client) }, name),
    auditLog: async (records) => void trail.push(...records),
  });
  const claims = { iss: 'https://issuer.test', sub: 'ada', org: `tenant-${++tenants}`, roles: ['sales'] };
  const scope = 'mcp:tools approvals:decide';
  const ada = await rig.connect(era, { ...claims, scope: 'mcp:tools' });
  const lead = await rig.connect(era, { org: claims.org, roles: ['sales', 'lead'], scope });
  const post = async (url: string, body: object, headers = {}) =>
    JSON.parse((await ada.request({ method: 'POST', url, body: JSON.stringify(body), headers })).body);
  provider.mock.seen.length = 0;
  return {
    ...{ rig, ada, claims, post },
    async consent(link: string) {
      const browser = await signedInBrowser(rig.runtime, ada, { ...claims, scope: 'mcp:tools' } as typeof claims);
      await browser.get(await browser.setOut(link));
    },
    async approve() {
      await rig.deliver(aws.queued.splice(0));
      const [{ id }] = JSON.parse((await lead.request({ method: 'GET', url: '/_approvals' })).body).items;
      await lead.request({ method: 'POST', url: `/_approvals/${id}`, body: '{"action":"approve"}' });
      await rig.drain();
    },
    expectNoCredential() {
      const kept = JSON.stringify([rig.logs, rig.metrics, trail, aws.table.requests, aws.sqs.requests]);
      expect(trail).not.toEqual([]);
      for (const secret of [...provider.issued, client.clientSecret]) expect(kept).not.toContain(secret);
    },
  };
}

const answer = { status: 200, body: { token: 'Bearer REDACTED', rest: '' } };

describe.each(eras)('on %s', (era) => {
  test('a call asks for consent, has a long answer kept, and connects only its own tenant', async () => {
    const { rig, ada, claims, consent, expectNoCredential } = await setUp(era);
    const read = { name: 't_read', arguments: { id: 'long' } };
    const round = await (await questionClient(ada, era)).start('tools/call', read);
    await consent(round.questions[0]!.params.url);
    const { id } = (await round.answer([accept()])).data.keptResult;
    const part = await ada.send('tools/call', { name: 'read_result', arguments: { id } });
    expect(envelopeOf(part).data.value).toMatchObject({ status: 200 });
    expectNoCredential();
    const elsewhere = await rig.connect(era, { ...claims, org: 'another' }, {});
    expect(envelopeOf(await elsewhere.send('tools/call', read)).error.code).toBe('CONSENT_REQUIRED');
  });

  test('a task is consented to, approved, and writes once with a token that it renews after its sleep', async () => {
    const { ada, post, consent, approve, expectNoCredential } = await setUp(era);
    const { error } = await post('/rpc', { jsonrpc: '2.0', id: 1, method: 't.approved', params: { id: '7' } });
    await consent(error.data.instance);
    const id = await ada.start('approved', { id: '7', text: 'New' });
    await approve();
    expect((await ada.ending(id)).data).toEqual(answer);
    expect(writes()).toMatchObject([{ url: '/api/notes/7', body: '{"text":"New"}' }]);
    expect(provider.mock.seen.filter(({ body }) => body.includes('grant_type=refresh_token'))).toHaveLength(1);
    expectNoCredential();
  });
});

test('a task whose grant is revoked while it waits ends with a link, and works again under a new key', async () => {
  const { ada, post, consent, approve } = await setUp();
  const start = (key: string) => post('/approved', { id: '7' }, { 'idempotency-key': key });
  await consent((await start('one')).instance);
  const { taskId } = await start('one');
  provider.revoke();
  await approve();
  const { error } = await ada.ending(taskId);
  expect([error.code, writes()]).toEqual(['CONSENT_REQUIRED', []]);
  await consent(error.instance);
  const again = await start('two');
  await approve();
  expect((await ada.ending(again.taskId)).data).toEqual(answer);
});
