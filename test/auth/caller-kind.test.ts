import { testClient } from 'gatehouse-mcp/testing';
import { appOf } from '../support/apps.js';

const run = (_input: unknown, { caller }: any) => caller.kind;
const client = testClient(appOf({ now: { run }, later: { run, task: 'required' } }));
afterAll(() => client.close());

test.each([
  [{}, 'person'],
  [{ sub: 'test-client' }, 'machine'],
  [{ idtyp: 'app' }, 'machine'],
  [{ preferred_username: 'service-account-renamed' }, 'machine'],
])('a token with %j is that of a %s, in a call and in a task', async (claims, kind) => {
  const caller = client.as({ claims });
  expect([await caller.call('t.now', {}), await caller.call('t.later', {})]).toEqual([kind, kind]);
});
