// A module as commit 1f6754c wrote it. `tsc` compiles it with the other tests.
import { cpSync } from 'node:fs';
import { resolve } from 'node:path';
import { readDocument } from '../../../src/dev/openapi/reading/document.js';
import { newFolder, serve, serveModule, write } from './imported.js';

const released = resolve('test/dev/openapi/released/crm');
const document = await readDocument('test/dev/openapi/released/api.yaml');
const { call, request, api } = await serveModule(released);

function copy() {
  const directory = newFolder();
  cpSync(released, directory, { recursive: true });
  return directory;
}

test('it lists, and pages', async () => {
  api.reply = () => Response.json([{ name: 'A' }], { headers: { link: '<?tags=a,b&page=2>; rel="next"' } });
  const result = await call('listContacts', { tags: ['a', 'b'], 'X-Tenant-Id': 'globex' });
  expect(result).toEqual({ status: 200, body: [{ name: 'A' }], nextPage: { page: 2 } });
  const { url, headers } = api.sent.at(-1)!;
  expect([url, headers.get('x-tenant-id')]).toEqual(['https://crm.example/v2/contacts?tags=a,b', 'globex']);
});

test('it sends JSON and a file, and gets an image', async () => {
  expect(await (await request('updateContact', { id: '7', note: null })).text()).toBe('{"note":null}');
  const form = await (await request('setPhoto', { id: '7', caption: 'Me', photo: { base64: 'YQ==' } })).formData();
  expect([form.get('caption'), await (form.get('photo') as File).text()]).toEqual(['Me', 'a']);
  api.reply = () => new Response(Uint8Array.of(255), { headers: { 'content-type': 'image/png' } });
  expect(await call('getPhoto', { id: '7' }, { surface: 'rpc' })).toEqual({
    content: [{ type: 'image', data: '/w==', mimeType: 'image/png' }],
  });
});

test('its files are unedited, so another import renews them and can bind its tenant', async () => {
  await expect(write(document, { directory: copy() })).rejects.toThrow('"X-Tenant-Id", as in "listContacts"');
  const renewed = await serve(document, { directory: copy(), bind: ['X-Tenant-Id=tenant'] });
  expect(renewed).toMatchObject({ edited: [], notes: [expect.stringContaining('"X-Tenant-Id": caller.tenant')] });
  expect((await renewed.request('listContacts')).headers.get('x-tenant-id')).toBe('acme');
});
