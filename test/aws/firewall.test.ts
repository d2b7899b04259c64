import { createHandler } from '../../src/aws/handler.js';
import { appOf } from '../support/apps.js';
import { message, toolCall } from '../support/mcp.js';
import { recording } from '../support/telemetry.js';

const origin = 'https://mcp.example.com';
const [edge, viewer] = ['192.0.2.1', '198.51.100.7'];
const through = { 'x-gatehouse-firewall': 'current', 'cloudfront-viewer-address': `${viewer}:46532` };
const claims = { iss: 'https://issuer.test', sub: 'ada', client_id: 'a', scope: 'mcp:tools' };
const echo = (text = '') => toolCall('t_echo', { text });

function start(secrets?: string) {
  const { telemetry, logs } = recording();
  const echo = {
    input: { type: 'object', properties: { text: { type: 'string' } } },
    rest: 'POST /echo' as const,
    run: ({ text }: any, { logger }: any) => (logger.info('echoing'), { length: text.length }),
  };
  const connect = { asks: { key: { page: { title: 'Key', fields: echo.input } } }, run: () => null };
  const handler = createHandler(appOf({ echo, connect }, { rpc: true }), {
    environment: { GATEHOUSE_DEPLOYMENT: JSON.stringify({ origin }), GATEHOUSE_FIREWALL_SECRETS: secrets },
    telemetry,
  });
  const send = (route: string, headers: object = {}, body?: object) => {
    const [method, rawPath] = route.split(' ');
    const requestContext = { http: { method, sourceIp: edge }, authorizer: { jwt: { claims } } };
    const event = { rawPath, requestContext, headers: { 'content-type': 'application/json', ...headers } };
    return handler({ ...event, body: JSON.stringify(body) } as any) as Promise<any>;
  };
  return { send, logs };
}

const calls: [string, object][] = [
  ['POST /mcp', echo('abc')],
  ['POST /rpc', message('t.echo', { text: 'abc' })],
  ['POST /echo', { text: 'abc' }],
];
const others = [
  'GET /',
  'GET /health',
  'GET /.well-known/oauth-protected-resource',
  'GET /_ask/x',
  'GET /_ask/callback',
];

test.each(calls)("%s is served through the firewall, and its lines have the viewer's address", async (route, body) => {
  const { send, logs } = start('current,next');
  expect((await send(route, through, body)).statusCode).toBe(200);
  expect(logs).toMatchObject([
    { message: 'echoing', source_ip: viewer },
    { message: 'call', outcome: 'ok', source_ip: viewer },
  ]);
  expect(JSON.stringify(logs)).not.toContain('current');
});

test.each([...calls, ...others.map((route): [string, object] => [route, {}])])(
  '%s is refused around the firewall, and the address that it claims is not believed',
  async (route, body) => {
    const { send, logs } = start('current,next');
    const response = await send(route, { 'cloudfront-viewer-address': `${viewer}:1` }, body);
    expect([response.statusCode, response.headers['www-authenticate']]).toEqual([403, undefined]);
    expect(JSON.parse(response.body).detail).toBe(`The request did not come through the firewall. Use ${origin}.`);
    expect(logs).toMatchObject([{ message: 'refused', status: 403, source_ip: edge }]);
  },
);

test.each([
  ['current,next', 'next', 200],
  ['current,next', 'retired', 403],
  ['current,next', 'current,next', 403],
  ['current,next', '', 403],
  ['', '', 403],
])('with the secrets "%s", the header "%s" gets %i', async (secrets, sent, status) => {
  expect((await start(secrets).send('GET /health', { 'x-gatehouse-firewall': sent })).statusCode).toBe(status);
});

test.each([
  ['2001:db8::7:46532', '2001:db8::7'],
  ['[2001:db8::7]:443', '2001:db8::7'],
  ['not an address', undefined],
  [undefined, undefined],
])("the viewer %s is logged as %s, and never as CloudFront's address", async (header, logged) => {
  const { send, logs } = start('current');
  await send('POST /mcp', { ...through, 'cloudfront-viewer-address': header }, echo());
  expect(logs.map((line) => line.source_ip)).toEqual([logged, logged]);
});

test('a body far over 8 KB arrives whole', async () => {
  const response = await start('current').send('POST /echo', through, { text: 'x'.repeat(100_000) });
  expect(JSON.parse(response.body)).toMatchObject({ length: 100_000 });
});

test("sign-in is pointed at the firewall's name, whatever host CloudFront called", async () => {
  const headers = { ...through, host: 'abc123.execute-api.eu-west-1.amazonaws.com' };
  const response = await start('current').send('GET /.well-known/oauth-protected-resource', headers);
  expect(JSON.parse(response.body).resource).toBe(`${origin}/mcp`);
});

test("a hosted page is reached through the firewall, and its failure is logged with the visitor's address", async () => {
  // This deployment has no issuer for the page to sign its visitor in with.
  const { send, logs } = start('current');
  expect((await send('GET /_ask/callback', through)).headers['content-type']).toMatch(/^text\/html/);
  expect(logs).toMatchObject([{ message: 'page failed', source_ip: viewer }]);
});

test('without a firewall, the address is the one that the gateway saw', async () => {
  const { send, logs } = start();
  await send('POST /mcp', through, echo());
  expect(logs.map((line) => line.source_ip)).toEqual([edge, edge]);
});
