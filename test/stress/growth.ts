// Prints how time and memory grow with ten times the input, and ten times the tools. It fails past `mostRatio`.
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { callOf, type Sent } from './events.js';
import { heavyInputs } from './heavy-inputs.js';
import { bundleOf, startInstance, type Instance } from './instance.js';

/** Growth in proportion gives 10, and growth with the square 100. Caches and the collector account for the slack. */
const mostRatio = 30;

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const rows: Record<string, Record<string, number>> = {};

function record(name: string, [small, large]: { ms: number; bytes: number }[]): void {
  const rounded = (value: number) => Number(value.toFixed(1));
  const time = large!.ms / small!.ms;
  // The heap grows in steps, so less than a few megabytes is noise.
  const memory = large!.bytes / Math.max(small!.bytes, 4e6);
  rows[name] = {
    ms: rounded(large!.ms),
    'time ratio': rounded(time),
    MB: rounded(large!.bytes / 1e6),
    'memory ratio': rounded(memory),
  };
  if (time > mostRatio || memory > mostRatio) process.exitCode = 1;
}

async function costOf(file: string, sent: Sent) {
  const instance = await startInstance(file);
  await instance.send(callOf('mcp-2026', 'accept', '{}'));
  const before = await instance.usage();
  const times = [(await instance.send(sent)).cpuMs];
  const bytes = (await instance.usage()).peakBytes - before.peakBytes;
  while (times.length < 5) times.push((await instance.send(sent)).cpuMs);
  await instance.stop();
  return { ms: median(times), bytes };
}

async function listAll(instance: Instance, count: number): Promise<number> {
  let [ms, listed, cursor] = [0, 0, undefined];
  do {
    const answer = await instance.send({
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/list', params: { cursor } }),
    });
    const { tools, nextCursor } = JSON.parse(answer.body).result;
    [ms, listed, cursor] = [ms + answer.cpuMs, listed + tools.length, nextCursor];
  } while (cursor);
  if (listed !== count) throw new Error(`${listed} of ${count} tools were listed.`);
  return ms;
}

async function costOfTools(count: number) {
  const folder = await mkdtemp(join(tmpdir(), 'gatehouse-growth-'));
  const source = `import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
    import { lambdaHandler } from 'gatehouse-mcp/lambda';
    const operations = Object.fromEntries(Array.from({ length: ${count} }, (_, index) => ['t' + index, defineOperation({
      description: 'One of many.', access: 'authenticated', run: () => index,
      input: { type: 'object', properties: { text: { type: 'string', maxLength: index + 1 } } },
    })]));
    export const handler = lambdaHandler(defineApp({ name: 'many', version: '1', modules: [defineModule({ name: 'stress', operations })] }));`;
  await writeFile(join(folder, 'handler.ts'), source);
  const started = performance.now();
  const bundle = await bundleOf(join(folder, 'handler.ts'));
  const build = { ms: performance.now() - started, bytes: NaN };
  const instance = await startInstance(bundle.file);
  await instance.send(callOf('mcp-2026', `t${count - 1}`, '{}'));
  const { cpuMs, heapUsed } = await instance.usage();
  const list = { ms: await listAll(instance, count), bytes: (await instance.usage()).heapUsed };
  await Promise.all([instance.stop(), bundle.remove(), rm(folder, { recursive: true })]);
  return { build, 'start and first call': { ms: cpuMs, bytes: heapUsed }, 'list every page': list };
}

const bundle = await bundleOf();
for (const [name, , write] of heavyInputs) {
  const cost = (bytes: number) => costOf(bundle.file, callOf('mcp-2026', 'accept', write(bytes)));
  record(`1 MB: ${name}`, [await cost(100_000), await cost(1_000_000)]);
}
await bundle.remove();

const [few, many] = [await costOfTools(200), await costOfTools(2000)];
for (const name of Object.keys(few) as (keyof typeof few)[]) record(`2,000 tools: ${name}`, [few[name], many[name]]);
console.table(rows);
