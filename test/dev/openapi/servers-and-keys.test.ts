import { startMock } from '../../features/connections/mock.js';
import { documentOf, serveModule, text, write } from './imported.js';

const [api, uploads] = [await startMock(), await startMock()];
afterAll(() => Promise.all([api.close(), uploads.close()]));

const securitySchemes = {
  apiKey: { type: 'apiKey', in: 'header', name: 'X-Api-Key' },
  appKey: { type: 'apiKey', in: 'query', name: 'app_key' },
  machine: { type: 'oauth2', flows: { clientCredentials: { tokenUrl: '/token' } } },
  login: { type: 'http', scheme: 'basic' },
};
const both = [{ apiKey: [], appKey: [] }];
const document = documentOf(
  {
    list: { at: 'GET /a' },
    add: { at: 'POST /a' },
    ping: { at: 'GET /ping', security: [{ apiKey: [] }] },
    upload: { at: 'PUT /files', servers: [{ url: `${uploads.url}/uploads` }], security: [{ apiKey: [] }] },
    report: { at: 'GET /report', security: [{ machine: ['read'], apiKey: [] }] },
    clash: { at: 'GET /clash', security: [{ machine: [], login: [] }] },
  },
  { servers: [{ url: api.url }], security: both, components: { securitySchemes } },
);
const secrets = { apiKey: 'the-api-key', appKey: 'the-app-key' };

async function serveWith(directory: string, names: string[], secret: object = secrets) {
  const values = [
    JSON.stringify(secret),
    'the-upload-key',
    JSON.stringify({ clientId: 'a', clientSecret: 'b', ...secrets }),
  ];
  for (const [index, name] of names.entries())
    process.env[`GATEHOUSE_CONNECTION_${name.toUpperCase().replaceAll('-', '_')}_SECRET`] = values[index];
  return serveModule(directory, false);
}

const { directory, connections, skipped } = await write(document);
const names = connections.map(({ name }) => name);
const { call } = await serveWith(directory, names);

test('one import has a connection for each server and set of keys', () => {
  expect(connections.map(({ baseUrl }) => baseUrl)).toEqual([api.url, `${uploads.url}/uploads`, api.url]);
  expect(names).toEqual(['crm', 'crm-uploads', 'crm-apikey-machine']);
  expect(skipped).toEqual([{ id: 'clash', cause: expect.stringContaining('login and machine') }]);
});

test('two keys are sent at once, and neither comes back', async () => {
  api.answer(({ url, headers }) => Response.json([url, headers['x-api-key']]));
  expect((await call('list')).body).toEqual(['/a?app_key=REDACTED', 'REDACTED']);
  expect(api.seen).toMatchObject([{ url: '/a?app_key=the-app-key', headers: { 'x-api-key': 'the-api-key' } }]);
});

test('a second server gets its own secret', async () => {
  await call('upload');
  expect(uploads.seen).toMatchObject([{ url: '/uploads/files', headers: { 'x-api-key': 'the-upload-key' } }]);
});

test('a key is sent beside a token', async () => {
  api.answer(() => Response.json({ access_token: 'the-token', token_type: 'bearer' }));
  await call('report');
  expect(api.seen[1]).toMatchObject({
    url: '/report',
    headers: { authorization: 'Bearer the-token', 'x-api-key': 'the-api-key' },
  });
});

test('a secret that lacks a key sends nothing, and says what it must hold', async () => {
  api.answer(() => Response.json({}));
  const lacking = await serveWith(directory, names, { apiKey: 'the-api-key' });
  await expect(lacking.call('list')).rejects.toThrow(/under "appKey".*\{"apiKey":"KEY","appKey":"KEY"\}/);
  expect(api.seen).toEqual([]);
});

test('--security with one of two keys, or a key that is a required parameter, loses neither', async () => {
  const keys = { apiKey: { header: 'X-Api-Key' }, appKey: { query: 'app_key' } };
  const chosen = await write(document, { all: false, operation: ['list'], security: 'apiKey' });
  const parameters = [{ name: 'app_key', in: 'query', required: true, schema: text }];
  const hidden = await write(
    documentOf({ list: { at: 'GET /a', parameters } }, { security: [{ apiKey: [] }], components: { securitySchemes } }),
  );
  for (const one of [chosen, hidden]) expect(one.connections[0]?.auth).toEqual({ kind: 'secret', keys });
});

test('a later import finds each connection again, and adds one only for a new server', async () => {
  const first = await write(document, { all: false, operation: ['list'] });
  const again = (...operation: string[]) => write(document, { all: false, operation, directory: first.directory });
  expect((await again('upload')).connections).toMatchObject([{ name: 'crm-uploads' }]);
  expect((await again('upload', 'ping', 'add')).connections).toEqual([]);
});
