import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { edits } from '../../src/bundle/lean-telemetry.js';

const libraries = ['node_modules/@aws-lambda-powertools', 'node_modules/aws-xray-sdk-core'];
const listed = libraries.map(async (folder) =>
  (await readdir(folder, { recursive: true })).map((name) => join(folder, name)),
);
const files = (await Promise.all(listed)).flat();

// The build leaves out an edit that does not fit, so only this test tells of one that an upgrade has undone.
it.each(edits)('finds every text that it edits in %s', async (pattern, replacements) => {
  const edited = files.filter((file) => pattern.test(file));
  expect(edited).not.toEqual([]);
  for (const file of edited) {
    const source = await readFile(file, 'utf8');
    expect([file, Object.keys(replacements).filter((text) => !source.includes(text))]).toEqual([file, []]);
  }
});
