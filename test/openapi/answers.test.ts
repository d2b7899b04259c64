import { documentOf, json, serve, text } from './imported.js';

const contact = { type: 'object', required: ['id'], properties: { id: { type: 'integer' }, name: text } };
const { call, api, tools } = await serve(
  documentOf({
    add: { at: 'POST /contacts', responses: { 201: json(contact) } },
    list: {
      at: 'GET /contacts',
      parameters: [
        { name: 'page', in: 'query', schema: { type: 'integer' } },
        { name: 'q', in: 'query', schema: text },
      ],
      responses: { 200: json({ type: 'array', items: contact }) },
    },
    photo: { at: 'GET /photo', responses: { 200: { content: { 'image/png': {} } } } },
  }),
);

function answer(body: string | Uint8Array | null, status = 200, headers: Record<string, string> = {}) {
  api.reply = () => new Response(body, { status, headers: { 'content-type': 'application/json', ...headers } });
}

test('the output schema shows the documented answer', () => {
  expect(tools.crm_add.outputSchema.properties.body.anyOf[0]).toEqual({
    type: 'object',
    properties: contact.properties,
  });
});

test.each([
  ['as documented', '{"id":1}', { id: 1 }],
  ['that departs from its schema', '{"id":"one","name":null}', { id: 'one', name: null }],
  ['of another type', '[1]', [1]],
  ['that is not the JSON it claims to be', '{"id":', '{"id":'],
  [
    'with an id that a double would round',
    '{"id":9007199254740993,"n":"a\\"12345678901234567890"}',
    { id: '9007199254740993', n: 'a"12345678901234567890' },
  ],
])('an answer %s is the result of a write', async (_kind, sent, body) => {
  answer(sent, 201, { location: '/contacts/1' });
  for (const surface of ['mcp', 'rpc'])
    expect(await call('add', {}, { surface })).toEqual({ status: 201, body, location: '/contacts/1' });
});

test('an empty answer is a success', async () => {
  answer(null, 204);
  expect(await call('add')).toEqual({ status: 204 });
});

test('text is read in its own charset', async () => {
  answer(Uint8Array.of(0xe9), 200, { 'content-type': 'text/plain; charset=iso-8859-1' });
  expect(await call('add')).toEqual({ status: 200, body: 'é' });
});

test('bytes stay bytes, whether or not the document expects them', async () => {
  answer(Uint8Array.of(255, 0, 128), 200, { 'content-type': 'image/png' });
  expect(await call('photo', {}, { surface: 'rpc' })).toEqual({
    content: [{ type: 'image', data: '/wCA', mimeType: 'image/png' }],
  });
  expect(api.sent.at(-1)!.headers.get('accept')).toBe('image/png');
  expect(await call('add')).toEqual({ status: 200, base64: '/wCA', mediaType: 'image/png' });
});

test('a Link header becomes the arguments to change for the next page', async () => {
  answer('[]', 200, {
    link: '<https://crm.example/v2/contacts?page=9>; rel="last", </v2/contacts?q=a,b&page=2>; rel="next"',
  });
  const { nextPage } = await call('list', { q: 'a,b' });
  expect(nextPage).toEqual({ page: 2 });
  await call('list', { q: 'a,b', ...nextPage }, { surface: 'rpc' });
  expect(api.sent.at(-1)!.url).toBe('https://crm.example/v2/contacts?page=2&q=a%2Cb');
});

test('a link that no input can express is passed on as it is', async () => {
  answer('[]', 200, { link: '</v2/contacts?page=1&cursor=x>; rel=next' });
  expect(await call('list')).toEqual({ status: 200, body: [], nextUrl: '/v2/contacts?page=1&cursor=x' });
});

test.each([
  [400, 'API_REJECTED_REQUEST', 400],
  [422, 'API_REJECTED_REQUEST', 400],
  [403, 'API_FORBIDDEN', 403],
  [404, 'API_NOT_FOUND', 404],
  [409, 'API_CONFLICT', 409],
  [429, 'API_RATE_LIMITED', 429],
])('a %i is the problem %s, which quotes the API', async (upstream, code, status) => {
  answer('{"message":"name is taken"}', upstream);
  const detail = `The API answered ${upstream}: {"message":"name is taken"}`;
  await expect(call('add')).rejects.toMatchObject({ problem: { code, status, detail } });
});

test.each([
  [401, 'API_REJECTED_CREDENTIAL'],
  [503, 'API_FAILED'],
])('a %i is not the caller’s fault, and its text is withheld', async (upstream, code) => {
  answer('{"message":"private"}', upstream, { 'www-authenticate': 'Bearer' });
  for (const surface of ['mcp', 'rpc'])
    await expect(call('add', {}, { surface })).rejects.toMatchObject({
      problem: { code, status: 500, detail: `The API answered ${upstream}.` },
    });
});

test('a 403 with Retry-After is a rate limit, and says how long to wait', async () => {
  answer('{}', 403, { 'retry-after': '90' });
  await expect(call('add')).rejects.toMatchObject({ problem: { code: 'API_RATE_LIMITED', retryAfterSeconds: 90 } });
});
