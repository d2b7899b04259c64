// The pages of one app that has tenants, a policy, switches and a trail: several accounts in one browser, and outages.
import { connectionSettings } from '../../src/aws/connections.js';
import type { Table } from '../../src/core/ports.js';
import { defineConnection } from '../../src/index.js';
import { briefly, createTrail } from '../audit/trail.js';
import { client, startProvider } from '../features/connections/providers.js';
import { appOf } from '../support/apps.js';
import { aws, createRig } from '../support/rig.js';
import { memoryTable } from '../support/memory-table.js';
import { signedInBrowser } from '../support/signed-in-browser.js';

const provider = await startProvider('github');
afterAll(() => provider.close());

const urls = { authorizationUrl: '/auth', tokenUrl: '/token', revocationUrl: '/revoke' };
const auth = { kind: 'user', clientAuthentication: 'body', ...urls } as const;
const crm = defineConnection({ name: 'crm', baseUrl: `${provider.mock.url}/api`, auth });
const environment = { GATEHOUSE_CONNECTION_CRM_SECRET: JSON.stringify(client) };
const task = 'optional';
const operations: Parameters<typeof appOf>[0] = {
  use: {
    connections: { crm },
    rest: 'POST /use',
    run: async (_input: unknown, { connections }: any) => (await connections.crm.fetch('/me')).text(),
  },
  job: { connections: { crm }, task },
  key: {
    task,
    asks: { q: { page: { title: 'Key', fields: { type: 'object', properties: {} } } } },
    run: (_input: unknown, { ask }: any) => ask.url('q', { message: 'Which?' }),
  },
  pay: {
    task,
    input: { type: 'object' },
    asks: { q: { approval: { roles: ['lead'] } } },
    run: (_input: unknown, { ask }: any) => ask.approval('q', { message: 'Pay?' }),
  },
};

type Reply = { status: number; headers: Readonly<Record<string, string>>; body: string };

const textOf = ({ body }: Reply) => body.replace(/^.*?<h1>|<[^>]+>/gs, '').replaceAll('&#39;', "'");
const field = (name: string, { body }: Reply) => new RegExp(`name="${name}" value="([^"]+)"`).exec(body)![1]!;

function setUp() {
  const [trail, stored] = [createTrail(), memoryTable()];
  const table: Table = { ...stored };
  const state = { policy: (): boolean => true };
  const policy = () => () => state.policy();
  const settings = { tenant: 'org', operators: { roles: ['operator'] }, audit: { sink: trail.sink }, policy };
  const rig = createRig(appOf(operations, settings), {
    table: async () => table,
    connectionSettings: async (name) => connectionSettings(environment, name),
  });

  /** Fails the next write to a partition that starts so, after making it if only its reply is `lost`. */
  function fail(method: 'put' | 'delete', start: string, how: 'lost' | 'refused', passes = 0) {
    table[method] = async (item: any, expected: any) => {
      if (!item.partition.startsWith(start) || passes-- > 0) return stored[method](item, expected);
      Object.assign(table, stored);
      if (how === 'lost') await stored[method](item, expected);
      throw new Error('The table is down.');
    };
  }

  async function account(sub: string, org = 'acme', more = {}) {
    const claims = { iss: 'https://issuer.test', sub, org, roles: ['lead'], scope: 'mcp:tools', ...more };
    const agent = await rig.connect(undefined, claims);
    const browser = await signedInBrowser(rig.runtime, agent, claims);
    const follow = (reply: Reply) => (reply.status === 303 ? browser.get(reply.headers.location!) : reply);
    const use = () => agent.request({ method: 'POST', url: '/use', body: '{}' });
    const setOut = async (link?: string) => browser.setOut(link ?? JSON.parse((await use()).body).instance);
    return {
      ...{ ...browser, agent, follow, use, setOut },
      connect: async () => browser.get(await setOut()),
      send: async (path: string, fields = {}) => textOf(await follow(await browser.post(path, fields))),
      async start(name: string, input = {}) {
        const id = await agent.start(name, input);
        await rig.deliver(aws.queued.splice(0));
        aws.queued = [];
        return id;
      },
    };
  }

  async function approval(input = {}, asker = {}) {
    const [carl, lena] = [await account('carl', 'acme', asker), await account('lena')];
    const id = await carl.start('pay', input);
    const path = /href="(\/_ask\/approvals\.[^"?]+)/.exec((await lena.get('/_ask/approvals')).body)![1]!;
    trail.take();
    return { carl, lena, id, path };
  }

  const recorded = (start: string) => briefly(trail.take()).filter((line) => line.startsWith(start));
  return { ...rig, trail, state, fail, account, approval, recorded };
}

const pathIn = ({ inputRequests }: any) => new URL(Object.values<any>(inputRequests)[0].params.url).pathname;
const resume = (agent: any, name: string, { requestState, inputRequests }: any) =>
  agent.send('tools/call', {
    name: `t_${name}`,
    requestState,
    inputResponses: { [Object.keys(inputRequests)[0]!]: { action: 'accept' } },
  });
const down = (): boolean => {
  throw new Error('The plans cannot be read.');
};

describe('one browser', () => {
  test("takes neither a form nor a post's outcome from one tenant to another, and names the tenant", async () => {
    const { account } = setUp();
    const [atAcme, atGlobex] = [await account('ann'), await account('ann', 'globex')];
    await atAcme.connect();
    const list = await atAcme.get('/_connections');
    const form = { csrf: field('csrf', list), remove: field('remove', list) };
    expect(await atGlobex.send('/_connections', form)).toContain('another account or organisation');
    const removed = await atAcme.post('/_connections', form);
    expect(textOf(await atAcme.follow(removed))).toMatch(/crm was removed.*Signed in as visitor, for acme/s);
    expect(textOf(await atGlobex.follow(removed))).not.toContain('was removed');
    const link = JSON.parse((await atAcme.use()).body).instance;
    expect(textOf(await atGlobex.get(link))).toMatch(/visitor, for globex\. .* the account and the organisation/);
  });

  test('is told the outcome by the second post of a double click on Remove', async () => {
    const ann = await setUp().account('ann');
    await ann.connect();
    const remove = field('remove', await ann.get('/_connections'));
    await ann.post('/_connections', { remove });
    expect(await ann.send('/_connections', { remove })).toContain('crm was removed. crm may still list');
  });

  test('that declines after it has connected in another tab is told so, and so is the trail', async () => {
    const { account, recorded } = setUp();
    const ann = await account('ann');
    const path = pathIn((await ann.agent.call('job')).result);
    await ann.connect();
    await ann.get(path);
    expect(await ann.send(path)).toMatch(/^Connected.*Declining does not undo that/s);
    expect(recorded('connection.decline')).toEqual(['connection.decline failed']);
  });
});

test("odd text stays within its place on an approver's pages", async () => {
  const { approval, account } = setUp();
  const { lena, path } = await approval(
    { iban: '\u05d0 \u05d1 12 34\u00a0', to: `a${'\u0301'.repeat(9)}` },
    { name: 'carl\nApproved.' },
  );
  expect(textOf(await lena.get(path))).toMatch(/carl\\u000aApproved\..*a(\\u0301){9}/s);
  expect((await lena.get(path)).body).toMatch(/<bdi>\u05d0 \u05d1<\/bdi> 12 34\\u00a0/);
  expect(textOf(await (await account('lena', 'a\u202e\nb')).get(path))).toContain('for a\\u202e\\u000ab.');
});

test('emoji and joined scripts are shown as written, and the same characters elsewhere are not', async () => {
  const written = [
    '\u2764\ufe0f',
    '\u{1f469}\u200d\u{1f4bb}',
    '1\ufe0f\u20e3',
    '\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645',
  ];
  const { lena, path } = await setUp().approval({ written, odd: 'pay\u200cpal\ufe0f 1\u200d0 \u2764\ufe0f\ufe0f' });
  const { body } = await lena.get(path);
  for (const text of [...written, 'pay\\u200cpal\\ufe0f 1\\u200d0 \u2764\ufe0f\\ufe0f']) expect(body).toContain(text);
});

describe('a call that waits for a connection', () => {
  test('ends when its person refuses at the provider', async () => {
    const ann = await setUp().account('ann');
    const { result } = await ann.agent.call('job');
    const back = (await ann.get(pathIn(result))).body.match(/state=([^&"]+)/)![1]!;
    const refuse = async () =>
      ann.follow(await ann.get(`/_connections/crm/callback?error=access_denied&state=${back}`));
    for (const page of [await refuse(), await refuse()]) expect(textOf(page)).toMatch(/^Declined/);
    expect(JSON.stringify(await resume(ann.agent, 'job', result))).toContain('CONSENT_REQUIRED');
  });

  test("goes on when another call's link connects, and another person's does not", async () => {
    const { account } = setUp();
    const [ann, bob] = [await account('ann'), await account('bob')];
    const [first, second] = [(await ann.agent.call('job')).result, (await ann.agent.call('use')).result];
    const others = (await bob.agent.call('job')).result;
    const page = textOf(await ann.follow(await ann.get(await ann.setOut(pathIn(first)))));
    expect(page).toMatch(/^Connected/);
    expect(page).not.toMatch(/again|did not list/);
    expect(JSON.stringify(await resume(ann.agent, 'use', second))).toContain('hello from github');
    expect(textOf(await bob.get(pathIn(others)))).toMatch(/^Connect crm/);
  });
});

test('the pages say that a grant has fewer scopes than were asked for, or than are now needed', async () => {
  const ann = await setUp().account('ann');
  try {
    Object.assign(crm.auth, { scopes: ['repo', 'admin:org', 'offline_access'] });
    for (const page of [await ann.follow(await ann.connect()), await ann.get('/_connections')])
      expect(textOf(page)).toContain('crm did not list admin:org among');
    Object.assign(crm.auth, { scopes: ['repo', 'workflow'] });
    expect(textOf(await ann.get('/_connections'))).toContain('now also needs workflow, so it is not in use');
  } finally {
    Object.assign(crm.auth, { scopes: undefined });
  }
});

test("an approver finds their decisions, with message and comment, and nobody else's", async () => {
  const { approval, account, drain, state } = setUp();
  const { lena, path } = await approval();
  await lena.post(path, { action: 'reject', comment: 'No <receipt>.' });
  await drain();
  const decided = '/_ask/approvals?decided';
  for (const url of [decided, path])
    expect(textOf(await lena.get(url))).toMatch(/Rejected.*Pay\?\s+Your comment: No &#60;receipt&#62;\./s);
  for (const other of [await account('omar'), await account('lena', 'globex')])
    expect((await other.get(decided)).body + (await other.get(path)).body).not.toContain('receipt');
  state.policy = () => false;
  expect((await lena.get(decided)).body).not.toContain('receipt');
});

test('one of 60 approvals is found by a search, and a decision leads back to the same place', async () => {
  const { account } = setUp();
  const [carl, lena] = [await account('carl'), await account('lena')];
  for (let order = 100; order < 160; order++) await carl.start('pay', { order: `A-${order}` });
  const linksIn = ({ body }: Reply) =>
    [...body.matchAll(/href="(\/_ask\/approvals\.[^"]+)"/g)].map(([, href]) => href!);
  const inbox = await lena.get('/_ask/approvals');
  expect(linksIn(inbox)).toHaveLength(60);
  expect(textOf(inbox)).toMatch(/60 are waiting\..*carl asked to run t\.pay on .* UTC/s);
  expect(linksIn(await lena.get('/_ask/approvals?search=a-157+Carl'))).toHaveLength(1);
  const link = linksIn(await lena.get('/_ask/approvals?search=A-15'))[3]!.replace('&#38;', '&');
  const place = field('place', await lena.get(link)).replace('&#38;', '&');
  const outcome = await lena.follow(await lena.post(link.split('?')[0]!, { action: 'approve', place }));
  expect(outcome.body).toContain('href="/_ask/approvals?search=A-15#row-3"');
  expect(textOf(await lena.get('/_ask/approvals?search=A-15'))).toContain('59 are waiting. Found: 9.');
});

describe('a refusal between the view and the post', () => {
  test('says that the post was not used, and one after the post says that it arrived', async () => {
    const { approval, state, trail } = setUp();
    const { lena, path } = await approval();
    const approve = { action: 'approve' };
    trail.isDown = true;
    expect(await lena.send(path, approve)).toMatch(/^Not available now.*was not used\. The audit trail/s);
    trail.isDown = false;
    state.policy = () => false;
    const refused = await lena.post(path, approve);
    expect(textOf(await lena.follow(refused))).toMatch(/was not used\. The service's policy does not/);
    state.policy = () => true;
    const decided = await lena.post(path, approve);
    expect(textOf(await lena.follow(refused))).toMatch(/^Approved/);
    state.policy = down;
    const page = textOf(await lena.follow(decided));
    expect(page).toContain('What you just sent has arrived');
    expect(page).not.toContain('nothing was done');
  });

  test("is not put down to the link, on a task's own pages", async () => {
    const { account, state } = setUp();
    const ann = await account('ann');
    const paths = [pathIn(await ann.agent.get(await ann.start('key'))), pathIn((await ann.agent.call('job')).result)];
    for (const path of paths) {
      state.policy = down;
      expect(await ann.send(path)).toMatch(/^Not available now.*was not used\..*could not be checked/s);
      state.policy = () => false;
      expect(textOf(await ann.get(path))).toContain('policy does not let you use');
    }
  });
});

test('an inbox does not say that nothing is waiting while a switch hides what is', async () => {
  const { approval, connect } = setUp();
  const { lena } = await approval();
  const operator = await connect(undefined, { roles: ['operator'], scope: 'mcp:tools switches:manage' });
  await operator.request({ method: 'PUT', url: '/_switches/module/t' });
  expect(textOf(await lena.get('/_ask/approvals'))).toMatch(/^Approvals\s+An operator has switched off t\.pay\./);
});

describe('when the queue refuses', () => {
  const refuse = () => (aws.sqs.fault = () => ({ status: 403, body: { __type: 'AccessDenied' } }));

  test('an approver is told to send the decision again, until its task has been told', async () => {
    const { approval } = setUp();
    const { lena, path } = await approval();
    refuse();
    expect(await lena.send(path, { action: 'approve' })).toMatch(/^Decided, but not passed on.*Send it again/s);
    expect(textOf(await lena.get(path))).toMatch(/^Decided, but not passed on/);
    aws.sqs.next();
    expect([textOf(await lena.get(path)), aws.queued.length]).toEqual([expect.stringMatching(/^Approved/), 1]);
  });

  test("a page's answer is not shown as sent until its task has been told", async () => {
    const { account, drain } = setUp();
    const ann = await account('ann');
    const id = await ann.start('key');
    const path = pathIn(await ann.agent.get(id));
    refuse();
    expect(await ann.send(path)).toContain('See whether it arrived');
    expect(textOf(await ann.get(path))).toMatch(/^Something went wrong/);
    aws.sqs.next();
    expect(textOf(await ann.get(path))).toMatch(/^Sent/);
    await drain();
    expect((await ann.agent.get(id)).status).toBe('completed');
  });
});

describe('when the table fails', () => {
  test('a decision whose reply is lost is known as made, and the task goes on at once', async () => {
    const { approval, fail, recorded } = setUp();
    const { lena, path } = await approval();
    fail('put', 'owner#', 'lost');
    expect(await lena.send(path, { action: 'approve' })).toMatch(/^Approved/);
    expect(recorded('approval.')).toEqual(['approval.approve started', 'approval.approve done']);
    expect(aws.queued).toHaveLength(1);
  });

  test('an answer whose reply is lost is known as given, and reaches a worker', async () => {
    const { account, fail, drain } = setUp();
    const ann = await account('ann');
    const id = await ann.start('key');
    const path = pathIn(await ann.agent.get(id));
    fail('put', 'owner#', 'lost');
    expect(await ann.send(path)).toMatch(/^Sent/);
    await drain();
    expect((await ann.agent.get(id)).status).toBe('completed');
  });

  test('an inbox is shown though a closed approval cannot be taken out of it', async () => {
    const { approval, fail } = setUp();
    const { lena, path } = await approval();
    fail('delete', 'approvals#', 'refused');
    await lena.post(path, { action: 'reject' });
    fail('delete', 'approvals#', 'refused');
    expect(textOf(await lena.get('/_ask/approvals'))).toContain('Nothing is waiting');
  });

  test('the trail has a connection as done only once, and only if it was made', async () => {
    const { account, fail, recorded } = setUp();
    const ann = await account('ann');
    const [first, second] = [await ann.setOut(), await ann.setOut()];
    fail('put', 'grants#', 'refused');
    await ann.get(first);
    expect(textOf(await ann.get(first))).toMatch(/^Not connected/);
    for (const back of [second, second]) expect(textOf(await ann.follow(await ann.get(back)))).toMatch(/^Connected/);
    const ends = ['failed', 'failed', 'done', 'repeated'];
    expect(recorded('connection.')).toEqual(ends.map((end) => `connection.connect ${end}`));
  });

  test('a refresh token that has been rotated is stored all the same', async () => {
    const { account, fail } = setUp();
    const ann = await account('ann');
    await ann.connect();
    provider.expire();
    fail('put', 'grants#', 'refused', 1);
    expect((await ann.use()).body).toContain('hello from github');
  });

  test('a grant is revoked though the reply to its removal is lost', async () => {
    const { account, fail, recorded } = setUp();
    const ann = await account('ann');
    await ann.connect();
    const remove = field('remove', await ann.get('/_connections'));
    fail('delete', 'grants#', 'lost');
    expect(await ann.send('/_connections', { remove })).toContain('may or may not');
    expect(provider.mock.seen.at(-1)!.url).toBe('/revoke');
    expect(recorded('connection.remove')).toEqual(['connection.remove failed']);
  });

  test('a switch whose reply is lost is named in the trail, and its operator is told that it may be off', async () => {
    const { connect, fail, recorded } = setUp();
    const operator = await connect(undefined, { roles: ['operator'], scope: 'mcp:tools switches:manage' });
    fail('put', 'switches', 'lost');
    const { status, body } = await operator.request({ method: 'PUT', url: '/_switches/module/t' });
    expect([status, body]).toEqual([500, expect.stringContaining('may or may not be off')]);
    expect(recorded('switch.')).toEqual(['switch.off failed']);
  });
});
