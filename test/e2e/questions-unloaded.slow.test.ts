import { rmSync } from 'node:fs';
import { build } from '../../src/dev/bundle/build.js';
import { dummyCredentials } from '../../src/dev/local/lambda/environment.js';
import { app } from '../../src/service/app.js';
import { removeScratch, scratch } from '../support/scratch.js';
import { startProcess } from '../support/instances.js';

afterAll(removeScratch);

const unneeded = [
  'src/runs/',
  'src/pages/',
  'src/aws/dynamodb.ts',
  ...['2025', '2026'].flatMap((era) => [`src/surfaces/mcp/${era}/runs.ts`, `src/surfaces/mcp/${era}/tasks.ts`]),
  ...['resources', 'prompts', 'completion'].map((name) => `src/surfaces/mcp/methods/${name}.ts`),
];

test('a plain tool call works with the code of runs, pages, resources, prompts and DynamoDB taken out of the bundle', async () => {
  const { file, metafile } = await build({ entry: 'src/handler.ts', outdir: scratch() });
  for (const source of unneeded) {
    const chunks = Object.entries(metafile.outputs).filter(([, { inputs }]) =>
      Object.keys(inputs).some((input) => input.startsWith(source)),
    );
    expect([source, chunks.length > 0]).toEqual([source, true]);
    for (const [path] of chunks) rmSync(path, { force: true });
  }
  const instance = await startProcess(app, file, { ...dummyCredentials, POWERTOOLS_LOG_LEVEL: 'SILENT' });
  try {
    expect(await instance.as().call('system.echo', { message: 'hi' })).toMatchObject({ message: 'hi' });
    await expect(instance.as().getPrompt('clients_nothing')).rejects.toThrow('The server failed');
  } finally {
    await instance.kill();
  }
});
