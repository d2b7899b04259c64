import { createUserAgent } from '../auth/user-agent.js';
import { startPageService, type PageService } from './page-client.js';

let service: PageService;
beforeAll(async () => (service = await startPageService({ freshInstances: false })));
afterAll(() => service.close());

const card = 'card-4000-0566-5566-5556';

/** What the author's page does: it calls an operation as its visitor, through a client of its own. */
async function complete(sub: string, ticket: string, answer: object) {
  const token = await service.token({ sub, claims: { client_id: 'own-page' } });
  const { data, error } = (await service.call(token, 'keys_paid', { ticket, answer })).envelope;
  return data?.taken ?? error.code;
}

test("an author's own page completes the question once, for the person who was asked, with a valid answer", async () => {
  const { link, finish } = await service.ask('ada', 'Acme', 'keys_pay');
  expect(link).toMatch(/^https:\/\/pay\.example\/card\?step=1&ticket=/);
  const ticket = new URL(link).searchParams.get('ticket')!;
  expect(await complete('eve', ticket, { card })).toBe(false);
  expect(await complete('ada', `${ticket.slice(0, -32)}${'0'.repeat(32)}`, { card })).toBe(false);
  expect(await complete('ada', ticket, { card: 'short' })).toBe('VALIDATION_FAILED');
  expect(await complete('ada', ticket, { card })).toBe(true);
  expect(await complete('ada', ticket, { card: 'another-card-0000' })).toBe(false);
  expect(await finish()).toEqual({ ending: '5556' });
  for (const record of [service.output, service.traces, service.tableRequests.map(({ body }) => body)]) {
    expect(record.length).toBeGreaterThan(0);
    expect(record.join('\n')).not.toContain(card);
  }
});

test("the hosted page and an author's own do not take each other's tickets", async () => {
  const hosted = (await service.ask('ada')).link.split('/').at(-1)!;
  expect(await complete('ada', hosted, { apiKey: card, region: 'Europe' })).toBe(false);
  const own = new URL((await service.ask('ada', 'Acme', 'keys_pay')).link).searchParams.get('ticket');
  expect((await createUserAgent(service.origin).logIn(`${service.origin}/_ask/${own}`, 'ada')).status).toBe(404);
});

test('with no client for the hosted page, its question fails at once and the log names the setting', async () => {
  const bare = await startPageService({ deployment: { pageClientId: undefined } });
  try {
    expect(await bare.round('ada', 'keys_connect', { arguments: { vendor: 'Acme' } })).toMatchObject({ isError: true });
    expect((await bare.ask('ada', 'Acme', 'keys_pay')).link).toContain('pay.example');
    expect(bare.output.join('\n')).toContain('pageClientId');
  } finally {
    await bare.close();
  }
});
