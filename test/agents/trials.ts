// Runs each selected scenario in each selected product, and prints the table. `run.ts` starts it.
import assert from 'node:assert/strict';
import { setMaxListeners } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { format } from 'prettier';
import type { Product } from './products/product.js';
import type { Scenario } from './scenarios.js';
import { selection } from './selection.js';
import { startWorld } from './world.js';

const trialMinutes = 6;
/** A product needs a core for some seconds when it starts, and little after that. */
const secondsBetweenStarts = 5;

assert.deepEqual(
  Object.keys(networkInterfaces()),
  ['lo'],
  'The products would call their makers. Use npm run test:agents.',
);
const allRecords = resolve('.gatehouse', 'agents');
rmSync(allRecords, { recursive: true, force: true });
mkdirSync(allRecords, { recursive: true });
const world = await startWorld(allRecords);

/** Gives the table's cell. */
async function attempt(name: string, product: Product, scenario: Scenario): Promise<string> {
  const records = join(allRecords, name);
  mkdirSync(records);
  const ending = new AbortController();
  const { signal } = ending;
  setMaxListeners(0, signal);
  const fail = (reason: Error): void => ending.abort(reason);
  const timer = setTimeout(() => fail(new Error(`It did not end in ${trialMinutes} minutes.`)), trialMinutes * 60_000);
  const deferred: (() => unknown)[] = [() => clearTimeout(timer)];
  try {
    const defer = (tidy: () => unknown): void => void deferred.unshift(tidy);
    const note = await scenario.run({ product, name, records, signal, fail, defer }, world);
    console.log(`pass  ${name}`);
    return note ? `Yes, ${note}` : 'Yes';
  } catch (error) {
    console.log(`FAIL  ${name}: ${(signal.reason ?? error).message}`);
    process.exitCode = 1;
    return '**No**';
  } finally {
    ending.abort();
    for (const tidy of deferred) await tidy();
  }
}

let started = 0;
const rows = await Promise.all(
  selection.scenarios.map(async ([scenarioName, scenario]) => {
    const cells = selection.products.map(async ([productName, product]) => {
      await sleep(started++ * secondsBetweenStarts * 1000);
      return attempt(`${productName}-${scenarioName}`, product, scenario);
    });
    return [scenario.title, ...(await Promise.all(cells))];
  }),
);
await world.close();

const head = ['', ...selection.products.map(([, { title, version }]) => `${title} ${version}`)];
const table = [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
console.log(`\n${await format(table, { parser: 'markdown' })}\nEvery request, screen and turn is under ${allRecords}.`);
