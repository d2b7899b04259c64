import { readable } from '../../../src/dev/cli/dev-output.js';

const shown = (record: object) =>
  readable(JSON.stringify({ level: 'WARN', timestamp: '2026-06-03T14:30:00.000Z', service: 's', ...record }))?.slice(
    10,
  );

test("an author's log line keeps its own fields", () => {
  expect(shown({ message: 'saved', correlation_id: 'c', count: 2 })).toBe('WARN    saved  count=2');
});

test("a caller's text cannot add a line or steer the terminal", () => {
  expect(shown({ message: 'a\nb\x1b[2J' })).toBe('WARN    a\\x0ab\\x1b[2J');
});

test('metrics are left out, and other output is left alone', () => {
  expect(['{"_aws":{}}', 'plain', '{"a":1}', 'null'].map(readable)).toEqual([undefined, 'plain', '{"a":1}', 'null']);
});

test.each([
  ["Error: Cannot find module 'pg'", 'install'],
  ["Error: ENOENT: no such file or directory, open 'templates/a.txt'", 'assets'],
  ["Error: ENOENT: no such file or directory, open '/tmp/gatehouse-dev-1-a/task/a.txt'", 'assets'],
  ["Error: ENOENT: no such file or directory, open '/tmp/upload'", undefined],
])('"%s" points to the setting %s', (stack, key) => {
  const line = JSON.stringify({ level: 'ERROR', timestamp: '2026-01-01T00:00:00Z', message: 'call', error: { stack } });
  expect(/"gatehouse": \{ "(\w+)"/.exec(readable(line)!)?.[1]).toBe(key);
});
