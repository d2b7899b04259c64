import { connect } from '../support/mcp.js';
import { callOf, endingOf, ways } from './events.js';
import { app } from './parsing-app.js';

const client = connect(app);
const input = { name: "Zoë's // NaN, }", count: 1200, tags: ['São Paulo'] };

describe.each(ways)('on %s', (way) => {
  const { route = 'POST /mcp', headers, body = '' } = callOf(way, 'echo', JSON.stringify(input, null, 2));
  const send = (sent: string | Uint8Array, type = 'application/json') =>
    client.http('POST', route.slice('POST '.length), sent, { ...headers, 'content-type': type });

  it.each<[string, string]>([
    ['a byte order mark and CRLF', `\uFEFF${body.replaceAll('\n', '\r\n')}\r\n`],
    ['escapes for letters', body.replace('ë', '\\u00eb')],
    ['a whole number with a fraction and an exponent', body.replace('1200', '1.2E+3')],
  ])('reads %s', async (_name, sent) => {
    expect(endingOf(way, await send(sent))).toEqual({ data: input });
  });

  it("reads JSON under curl's default content type", async () => {
    expect(endingOf(way, await send(body, 'application/x-www-form-urlencoded'))).toEqual({ data: input });
  });

  it('keeps a replacement character that was really sent', async () => {
    expect(endingOf(way, await send(body.replace('São', 'S\uFFFDo'))).data.tags).toEqual(['S\uFFFDo Paulo']);
  });

  it.each<[string, string | Uint8Array]>([
    ['not UTF-8', Buffer.from(body, 'latin1')],
    ['not UTF-8', Buffer.from(`\uFEFF${body}`, 'utf16le')],
    ['UTF-16', Buffer.from('{}', 'utf16le')],
    ['Markdown fence', `\`\`\`json\n${body}\n\`\`\``],
    ['a form', 'name=Zoe&count=1200'],
    ['comments', `// Ada's request\n${body}`],
    ['straight double quotes', body.replace('"count"', "'count'")],
    ['straight double quotes', body.replace('"count"', '“count”')],
    ['A shell may have removed them', '{count:1200}'],
    ['no NaN', body.replace('1200', 'NaN')],
    ['lower case', body.replace('1200', 'None')],
    ['comma before a closing bracket', body.replace(/}$/, ',}')],
    ['look at', body.slice(0, -1)],
  ])('refuses a body, and says "%s"', async (cause, sent) => {
    expect(await send(sent)).toMatchObject({ status: 400, body: expect.stringContaining(cause) });
  });
});

it.each<[string, number | undefined]>([
  ['.5', 0.5],
  ['-.5', -0.5],
  ['+.5', 0.5],
  ['-007', -7],
  ['00.50', 0.5],
  ['0', 0],
  [' +12 ', 12],
  ['1,200', undefined],
  ['+-1', undefined],
  ['0x10', undefined],
  ['.', undefined],
])('reads the text %j as the number %s, in a query and as an argument', async (text, number) => {
  const { json } = await client.http('GET', `/things/a?ratio=${encodeURIComponent(text)}`);
  const { envelope } = await client.call('stress_echo', { ratio: text });
  const expected = number ?? 'VALIDATION_FAILED';
  expect([json.ratio ?? json.code, envelope.data?.ratio ?? envelope.error.code]).toEqual([expected, expected]);
});

it('never reads an empty text as 0: a query is refused, and an argument is absent', async () => {
  expect((await client.http('GET', '/things/a?ratio=')).json.code).toBe('VALIDATION_FAILED');
  expect((await client.call('stress_echo', { ratio: '' })).envelope.data).toEqual({});
});
