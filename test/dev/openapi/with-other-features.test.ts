// Imported operations, edited as docs/importing.md suggests.
import { callApi, defineApp, defineConnection, defineModule, type ApiEndpoint } from 'gatehouse-mcp';
import { operation } from '../../support/apps.js';
import { createRig } from '../../support/rig.js';
import { envelopeOf, eras } from '../../support/mcp.js';

const crm = defineConnection({
  name: 'crm',
  baseUrl: 'https://crm.example',
  auth: { kind: 'none' },
  attempts: 1,
  responseBytes: 1000,
});

const inStep = (endpoint: ApiEndpoint) =>
  operation({
    task: 'optional',
    connections: { crm },
    run: (input: unknown, { step, connections }: any) =>
      step('send', () => callApi(connections.crm, input, endpoint), { attempts: 3 }),
  });

const operations = {
  read: inStep({ method: 'GET', path: '/a' }),
  photo: inStep({ method: 'GET', path: '/photo', accept: 'image/png' }),
  bare: operation({
    task: 'optional',
    connections: { crm },
    run: (input: unknown, { connections }: any) => callApi(connections.crm, input, { method: 'POST', path: '/a' }),
  }),
  write: operation({
    idempotent: true,
    connections: { crm },
    run: (input: unknown, { connections }: any) => callApi(connections.crm, input, { method: 'POST', path: '/a' }),
  }),
  list: operation({
    input: { type: 'object', properties: { page: { type: 'integer' } }, additionalProperties: false },
    connections: { crm },
    run: (input: object, { connections }: any) =>
      callApi(
        connections.crm,
        { ...input, owner: 'acme' },
        { method: 'GET', path: '/{owner}', parameters: { owner: 'path', page: { in: 'query', numeric: true } } },
      ),
  }),
};
const app = defineApp({ name: 'test', version: '1', modules: [defineModule({ name: 't', operations })] });

/** An app whose API gives these answers in turn. `sent` has the address and the time of each request. */
function rigWith(...replies: (() => Response)[]) {
  const sent: { url: string; at: number }[] = [];
  const standIn = ({ url }: Request) => replies[Math.min(sent.push({ url, at: Date.now() }), replies.length) - 1]!();
  const settings = { standIn, isConfigured: false, headers: {}, readSecret: async () => '', commandToFill: String };
  return { sent, ...createRig(app, { connectionSettings: async () => settings }) };
}

const status = (code: number, headers?: Record<string, string>) => () => new Response(null, { status: code, headers });

describe.each(eras)('on %s', (era) => {
  async function task(key: string, ...replies: (() => Response)[]) {
    const rig = rigWith(...replies);
    const client = await rig.connect(era);
    const id = await client.start(key);
    await rig.drain();
    const { result } = era === '2026-07-28' ? await client.get(id) : await client.ask('result', id);
    return { sent: rig.sent, result };
  }

  test('a step with attempts outlasts a failure and a rate limit, and waits as long as the API says', async () => {
    const { sent, result } = await task('read', status(503), status(429, { 'retry-after': '120' }), status(204));
    expect(envelopeOf({ result }).data).toEqual({ status: 204 });
    expect(sent[2]!.at - sent[1]!.at).toBeGreaterThanOrEqual(120_000);
  });

  test('a step with attempts takes any other refusal as the answer', async () => {
    const { sent, result } = await task('read', status(404));
    expect(envelopeOf({ result }).error.code).toBe('API_NOT_FOUND');
    expect(sent).toHaveLength(1);
  });

  test('a task whose write is redirected to a sign-in page fails', async () => {
    const { result } = await task('bare', status(302, { location: '/login' }), status(200));
    expect(envelopeOf({ result }).error.code).toBe('API_REDIRECTED');
  });

  test('an image is still an image after its step', async () => {
    const image = () => new Response(Uint8Array.of(255, 0, 128), { headers: { 'content-type': 'image/png' } });
    const { result } = await task('photo', image);
    expect(result.content).toContainEqual({ type: 'image', data: '/wCA', mimeType: 'image/png' });
  });
});

test('a write whose answer is too large is not sent again under its idempotency key', async () => {
  const rig = rigWith(() => Response.json('x'.repeat(1000)));
  const client = await rig.connect();
  for (let times = 0; times < 2; times++) {
    const reply = await client.call('write', {}, {}, { 'idempotency-key': 'one' });
    expect(envelopeOf(reply).error.code).toBe('CONNECTION_ANSWER_TOO_LARGE');
  }
  expect(rig.sent).toHaveLength(1);
});

test('the next page of a tool with a fixed argument can be asked for', async () => {
  const rig = rigWith(status(200, { link: '</acme?page=2>; rel="next"' }));
  const client = await rig.connect();
  await client.call('list', envelopeOf(await client.call('list')).data.nextPage);
  expect(rig.sent.map(({ url }) => url)).toEqual(['https://crm.example/acme', 'https://crm.example/acme?page=2']);
});
