import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const page = readFileSync('docs/contributing.md', 'utf8');
const lines = [...page.matchAll(/^- `(\S+\/)`:(.*(?:\n {2}.*)*)/gm)];

test('every folder and file that the map in docs/contributing.md names exists', () => {
  const named = lines.flatMap(([, folder = '', text = '']) => [
    folder,
    ...[...text.matchAll(/`([\w./-]+(?:\.ts|\w\/))`/g)].map(([, file = '']) => join(folder, file)),
  ]);
  expect(named).toContain('src/runs/replay/');
  expect(named.filter((path) => !existsSync(path))).toEqual([]);
});

test('the map has a line for each part of src, and for each surface, feature and tool', () => {
  const groups = ['src/', 'src/surfaces/', 'src/features/', 'src/dev/'];
  const folders = groups.flatMap((group) =>
    readdirSync(group, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() ? `${group}${entry.name}/` : [],
    ),
  );
  const mapped = [...groups, ...lines.map(([, folder]) => folder)];
  expect(folders.filter((folder) => !mapped.includes(folder))).toEqual([]);
});
