// What a warm call costs, in counts that do not depend on how fast the machine is.
import { execFile } from 'node:child_process';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { buildSide } from '../bench/contestants.js';
import { mcpEvent } from '../bench/events.js';
import { project } from './project.js';

const tags = ['x'.repeat(250_000)];
const event = mcpEvent('tools/call', { name: 'notes_add0', arguments: { message: 'Hello', tags } });

/** Runs `measure` after a first `call()`, and gives the figure that it returns. */
async function measured(file: string, measure: string): Promise<number> {
  const program = `const { handler } = await import(${JSON.stringify(pathToFileURL(file))});
    async function call() {
      const { body } = await handler(${JSON.stringify(event)}, {});
      if (JSON.parse(body).result.isError) throw new Error(body);
    }
    await call();
    console.error(await (async () => { ${measure} })());`;
  const script = join(await project({ 'measure.mjs': program }), 'measure.mjs');
  const env = { AWS_EC2_METADATA_DISABLED: 'true', LAMBDA_TASK_ROOT: dirname(file) };
  const { stderr } = await promisify(execFile)(process.execPath, ['--expose-gc', '--no-warnings', script], { env });
  return JSON.parse(stderr);
}

it.each(['gatehouse', 'stock-peer'] as const)('%s writes a call’s metrics and log line at once', async (side) => {
  const countWrites = `let writes = 0;
    for (const name of ['_write', '_writev']) {
      const write = process.stdout[name];
      process.stdout[name] = function (...given) { writes++; return write.apply(this, given); };
    }
    await call();
    return writes;`;
  expect(await measured(await buildSide(await project(), side, 1), countWrites)).toBe(1);
});

it('lets a finished call’s arguments go without a full collection', async () => {
  const bytesKept = `gc();
    const before = process.memoryUsage().heapUsed;
    for (let turn = 0; turn < 40; turn++) {
      await call();
      gc({ type: 'minor' });
    }
    return process.memoryUsage().heapUsed - before;`;
  // The 40 calls bring 10 MB of arguments.
  expect(await measured(await buildSide(await project(), 'gatehouse', 1), bytesKept)).toBeLessThan(5_000_000);
});
