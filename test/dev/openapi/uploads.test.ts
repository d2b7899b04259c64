import { buffer } from 'node:stream/consumers';
import busboy from 'busboy';
import { documentOf, serve, text } from './imported.js';

/** The parts of a request as a server's parser reads them. A file's bytes are in hexadecimal. */
async function partsOf(request: Request) {
  const parser = busboy({ headers: Object.fromEntries(request.headers), defParamCharset: 'utf8' });
  const parts: (object | Promise<object>)[] = [];
  parser.on('field', (name, value, { mimeType }) => parts.push({ name, type: mimeType, value }));
  parser.on('file', (name, stream, { filename, mimeType }) =>
    parts.push(buffer(stream).then((bytes) => ({ name, type: mimeType, filename, bytes: bytes.toString('hex') }))),
  );
  const body = Buffer.from(await request.arrayBuffer());
  await new Promise((done, failed) => parser.on('close', done).on('error', failed).end(body));
  return Promise.all(parts);
}

const binary = { type: 'string', format: 'binary' };
const orNull = (schema: object) => ({ anyOf: [schema, { type: 'null' }] });
const form = (properties: object, encoding?: object) => ({ schema: { type: 'object', properties }, encoding });
const file = { base64: '/wCA', filename: 'Zürich.png', mediaType: 'image/png' };
const photo = { name: 'photo', type: 'image/png', filename: 'Zürich.png', bytes: 'ff0080' };

const marks: [kind: string, media: object, isList?: true][] = [
  ['binary or null', form({ photo: orNull(binary) })],
  ['nullable, behind a reference', form({ photo: { allOf: [{ $ref: '#/components/schemas/File' }], nullable: true } })],
  ['binary or a URL', form({ photo: { oneOf: [binary, { type: 'string', format: 'uri' }] } })],
  ['a list or null', form({ photo: orNull({ type: 'array', items: binary }) }), true],
  ['contentMediaType', form({ photo: { type: ['string', 'null'], contentMediaType: 'application/octet-stream' } })],
  ['contentEncoding: binary', form({ photo: { type: 'string', contentEncoding: 'binary' } })],
  ['type: file', form({ photo: { type: 'file' } })],
  ['format: byte', form({ photo: { type: 'string', format: 'byte' } })],
  ['a schema that says nothing', form({ photo: {} })],
  ['its encoding alone', form({ photo: text }, { photo: { contentType: 'image/png, image/jpeg' } })],
  ['one of two forms', { schema: { oneOf: [form({ url: text }).schema, form({ photo: binary }).schema] } }],
];
const multipart = (media: object, others = {}) => ({ content: { ...others, 'multipart/form-data': media } });
const meta = { type: 'object', properties: { id: { type: 'integer', format: 'int64' } } };
const named = { 'application/json': { schema: { properties: { name: text, url: text }, required: ['url'] } } };
const { request, call } = await serve(
  documentOf(
    {
      ...Object.fromEntries(
        marks.map(([, media], n) => [`m${n}`, { at: `POST /${n}`, requestBody: multipart(media) }]),
      ),
      open: { at: 'POST /open', requestBody: multipart({ schema: { additionalProperties: binary } }) },
      either: { at: 'POST /either', requestBody: multipart(form({ name: text, photo: binary }), named) },
      raw: { at: 'POST /raw', requestBody: { content: { ...named, 'image/png': { schema: binary } } } },
      typed: {
        at: 'POST /typed',
        requestBody: multipart(
          form(
            { meta, rows: { type: 'array', items: meta }, json: text, csv: text, photo: binary },
            {
              meta: { contentType: 'application/json' },
              json: { contentType: 'application/json' },
              csv: { contentType: 'text/csv' },
              photo: { contentType: 'image/png' },
            },
          ),
        ),
      },
    },
    { openapi: '3.1.0', components: { schemas: { File: binary } } },
  ),
);

test.each(marks.map(([kind, , isList], n) => ({ kind, isList, key: `m${n}` })))(
  'a file that is marked as $kind is a file part',
  async ({ key, isList }) => {
    const parts = await partsOf(await request(key, { photo: isList ? [file, file] : file }));
    expect(parts).toEqual(isList ? [photo, photo] : [photo]);
  },
);

test('base64 text is refused where only a file will do, null sends no part, and a URL stays text', async () => {
  await expect(call('m0', { photo: '/wCA' })).rejects.toThrow('/photo');
  expect([...(await (await request('m0', { photo: null })).formData())]).toEqual([]);
  expect(await partsOf(await request('m2', { photo: 'https://a.example/' }))).toEqual([
    { name: 'photo', type: 'text/plain', value: 'https://a.example/' },
  ]);
});

test('a form with any names takes files', async () => {
  expect(await partsOf(await request('open', { body: { photo: file } }))).toEqual([photo]);
});

test('a body is JSON until it has the file that only its multipart form can carry', async () => {
  expect(await (await request('either', { name: 'A', url: 'u' })).text()).toBe('{"name":"A","url":"u"}');
  expect(await partsOf(await request('either', { name: 'A', photo: file }))).toEqual([
    { name: 'name', type: 'text/plain', value: 'A' },
    photo,
  ]);
});

test('a body that is JSON or an image can be either, and not both', async () => {
  const sent = await request('raw', { bytes: '/wCA' });
  expect([sent.headers.get('content-type'), (await buffer(sent.body!)).toString('hex')]).toEqual([
    'image/png',
    'ff0080',
  ]);
  await expect(call('raw', { bytes: '/wCA', url: 'u' })).rejects.toThrow('one or the other');
});

test('each part has the type that the document gives it, and only a file has a filename', async () => {
  const input = {
    meta: { id: '9007199254740993' },
    rows: [{ id: 1 }],
    json: '{"a":1}',
    csv: 'a,b',
    photo: { base64: '/wCA' },
  };
  expect(await partsOf(await request('typed', input))).toEqual([
    { name: 'meta', type: 'application/json', value: '{"id":9007199254740993}' },
    { name: 'rows', type: 'application/json', value: '{"id":1}' },
    { name: 'json', type: 'application/json', value: '{"a":1}' },
    { name: 'csv', type: 'text/csv', value: 'a,b' },
    { ...photo, filename: 'photo' },
  ]);
});
