// Who is asked for a consent, and when. It is given here as its page would; consent.slow.test.ts uses the page.
import { defineConnection, type Middleware } from 'gatehouse-mcp';
import { connectionSettings } from '../../../src/aws/connections.js';
import { saveGrant } from '../../../src/features/connections/user/grants.js';
import { userTargetOf } from '../../../src/features/connections/user/source.js';
import { personOf } from '../../../src/core/callers/caller.js';
import { findConsentQuestion } from '../../../src/runs/questions/consent-question.js';
import { accept, questionClient } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { createRig } from '../../support/rig.js';
import { envelopeOf, eras } from '../../support/mcp.js';
import { startMock } from './mock.js';

const api = await startMock(({ headers }) => new Response(headers.authorization?.slice(-3)));
afterAll(() => api.close());

const auth = { kind: 'user', clientId: 'id', authorizationUrl: '/auth', tokenUrl: '/token' } as const;
const crm = defineConnection({ name: 'crm', baseUrl: api.url, auth });
const erp = defineConnection({ name: 'erp', baseUrl: api.url, auth });
const environment = { GATEHOUSE_CONNECTION_CRM_SECRET: 'secret', GATEHOUSE_CONNECTION_ERP_SECRET: 'secret' };
const billed: Middleware = async ({ context }: any, next) => (await context.step('bill', () => 1), next());

function setUp() {
  const run = (_input: unknown, { connections }: any) =>
    Promise.all(['crm', 'erp'].map(async (name) => (await connections[name].fetch('/me')).text()));
  const app = appOf({ copy: { connections: { crm, erp }, middleware: [billed], run } });
  return createRig(app, { connectionSettings: async (name) => connectionSettings(environment, name) });
}

test.each(eras)('on %s, a step in middleware does not keep a second consent from being asked for', async (era) => {
  const { runtime, connect } = setUp();
  const visitor = { issuer: 'https://issuer.test', subject: `ada-${era}` };
  const { signal } = new AbortController();
  const client = await questionClient(await connect(era, { sub: visitor.subject }), era);
  let round = await client.start('tools/call', { name: 't_copy' });
  for (const one of [crm, erp]) {
    expect(round.questions).toHaveLength(1);
    const [connection, ticket] = round.questions[0]!.params.url.split('/').slice(-2);
    const target = (await userTargetOf(runtime, one))!;
    await saveGrant(target, { person: personOf(visitor) }, { accessToken: `token-${connection}` }, signal);
    await (await findConsentQuestion(runtime, { connection, ticket }, visitor, signal))!.answer('accept');
    round = await round.answer([accept()]);
  }
  expect(round.data).toEqual(['crm', 'erp']);
});

test.each([{ preferred_username: 'service-account-nightly' }, { idtyp: 'app' }, { gty: 'client-credentials' }])(
  'a token that its issuer marks as a client’s own, by %j, is sent to no page',
  async (mark) => {
    const client = await setUp().connect('2026-07-28', mark, {});
    expect(envelopeOf(await client.call('copy')).error).toMatchObject({ code: 'CONNECTION_REFUSED' });
  },
);
