import { removeScratch, scratch } from '../../support/scratch.js';
import { gatehouse } from './command.js';

afterAll(removeScratch);

test("a new project passes for Claude's directory, and is told what ChatGPT's needs", async () => {
  const project = scratch();
  await gatehouse(['init', '.'], {}, project);
  expect(await gatehouse(['build', '--for', 'claude'], {}, project)).toEqual({
    code: 0,
    stderr: '',
    stdout: expect.stringMatching(
      /about \d+ tokens, for 3 tools. Largest: read_result \(\d+\), hello_greet \(\d+\), ping.*\nIt passes the checks for Claude's/,
    ),
  });
  const { code, stdout } = await gatehouse(['build', '--for', 'claude', '--for', 'chatgpt', '--json'], {}, project);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).reviews).toMatchObject([
    { directory: 'claude', rejections: [] },
    { directory: 'chatgpt', rejections: expect.arrayContaining([expect.stringContaining('includeRequestIds: false')]) },
  ]);
}, 120_000);
