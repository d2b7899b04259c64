import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { useService } from '../support/service.js';

const service = useService();

/** What the script saw in one session of the official Python client. */
async function python(scenario: string, scopes = ['clients:read', 'clients:write']) {
  const token = await service.token({ sub: 'ada', roles: ['clients-writer'], scopes });
  const env = { ...process.env, MCP_URL: service.url, MCP_TOKEN: token };
  const { stdout } = await promisify(execFile)('python', ['test/e2e/python-client.py', scenario], {
    env,
    timeout: 110_000,
  });
  return JSON.parse(stdout);
}

describe('the official Python client', () => {
  test('lists the tools and calls one', async () => {
    expect(await python('call')).toMatchObject({
      tools: expect.arrayContaining(['clients_create']),
      isError: false,
      data: { displayName: 'Café Python' },
    });
  });

  test('is refused for a missing scope, with a challenge that names it', async () => {
    expect(await python('call', [])).toEqual({
      httpStatus: 403,
      challenges: [expect.stringMatching(/^(?=.*insufficient_scope).*clients:write/)],
    });
  });

  test('answers a form after several polls, and is asked once', async () => {
    const seen = await python('form');
    expect(seen).toMatchObject({
      questions: [expect.stringContaining('Doomed')],
      deleted: { data: { deleted: true } },
      after: { error: { status: 404 } },
    });
    expect(seen.polls).toBeGreaterThanOrEqual(3);
  });

  test('starts a task, polls it and reads its result', async () => {
    expect(await python('task')).toMatchObject({ status: 'completed', data: { created: 30, skipped: 0 } });
  });
});
