import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readEnvFile } from '../../../src/dev/local/lambda/env-file.js';
import { removeScratch, scratch } from '../../support/scratch.js';

const file = join(scratch(), '.env');
afterAll(removeScratch);

const text = 'CITY=Zürich\r\n   \r\nKEY="a # b"\r\n\t\r\n  # A comment\r\nexport LAST = 1\r\n';
const utf16 = (given: string) => Buffer.from(given, 'utf16le');
const read = (bytes: Buffer) => (writeFileSync(file, bytes), readEnvFile(file));

test.each([
  ['UTF-8', Buffer.from(text)],
  ['UTF-8 with a byte order mark', Buffer.from(`\uFEFF${text}`)],
  ["UTF-16, as PowerShell's > writes", utf16(`\uFEFF${text}`)],
  ['big-endian UTF-16', utf16(`\uFEFF${text}`).swap16()],
])('a .env in %s, with lines of spaces, gives every variable', (_encoding, bytes) => {
  expect(read(bytes)).toEqual({ CITY: 'Zürich', KEY: 'a # b', LAST: '1' });
});

test.each([
  ['Windows-1252', Buffer.from(text, 'latin1')],
  ['UTF-16 with no byte order mark', utf16('KEY=1\n')],
  ["UTF-8, with a line from PowerShell's >>", Buffer.concat([Buffer.from('A=1\n'), utf16('B=2\r\n')])],
])('a .env in %s is refused, with its name and that cause', (_encoding, bytes) => {
  expect(() => read(bytes)).toThrow(/\.env: it is not UTF-8.* Save it as UTF-8/);
});
