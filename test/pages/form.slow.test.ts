import { createMcpClient } from '../../src/dev/client/mcp.js';
import { createUserAgent, csrfIn } from '../auth/user-agent.js';
import { until } from '../support/scratch.js';
import { startPageService, type PageService } from './page-client.js';

let service: PageService;
beforeAll(async () => (service = await startPageService({ freshInstances: false })));
afterAll(() => service.close());

/** Calls the tool with the client of `testClient` and `gatehouse call`, declaring no forms. It follows by itself. */
async function book() {
  const authorization = `Bearer ${await service.token({ sub: 'ada' })}`;
  const client = createMcpClient(async (headers, body) => {
    const response = await fetch(service.url, { method: 'POST', headers: { ...headers, authorization }, body });
    return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
  });
  const links: string[] = [];
  const result = client.request(
    'tools/call',
    { name: 'keys_book' },
    { onPending: ({ link }) => links.push(String(link)) },
  );
  return { link: await until(() => links[0]), answer: result.then(({ structuredContent }) => structuredContent) };
}

async function visit(link: string, subject = 'ada') {
  const agent = createUserAgent(service.origin);
  const { text } = await agent.logIn(link, subject);
  const csrf = csrfIn(text);
  const post = async (fields: Record<string, string>) =>
    (await agent.open(link, new URLSearchParams({ csrf, ...fields }))).text;
  return { text, post };
}

test('the page shows the form as it was asked, keeps what was typed after a mistake, and gives the handler its answer', async () => {
  const { link, answer } = await book();
  expect((await visit(link, 'eve')).text).not.toContain('Guest');
  const { text, post } = await visit(link);
  for (const part of ['<h1>Book a room</h1>', 'Book &#60;b&#62;tonight&#60;/b&#62;?\\u202e', 'Sea view', 'value="2"'])
    expect(text).toContain(part);
  expect(text).not.toMatch(/type="password"|does not pass through/);
  const refused = await post({ 'field-0': 'Zoë "Z"', 'field-1': '31', 'field-2': '7' });
  for (const part of ['value="Zoë &#34;Z&#34;"', 'Enter at most 30.', 'Choose one.']) expect(refused).toContain(part);
  expect(await post({ 'field-0': ' Zoë ', 'field-1': '', 'field-2': '0' })).toContain('<h1>Sent</h1>');
  expect(await answer).toEqual({
    action: 'accept',
    content: { guest: 'Zoë', nights: 2, room: 'sea', breakfast: false },
  });
});

test('declining on the page reaches the handler', async () => {
  const { link, answer } = await book();
  expect(await (await visit(link)).post({ decline: 'true' })).toContain('<h1>Declined</h1>');
  expect(await answer).toEqual({ action: 'decline' });
});
