import { products } from './products/index.js';
import { scenarios } from './scenarios.js';

const names = process.argv.slice(2);

const unknown = names.filter((name) => !Object.hasOwn(products, name) && !Object.hasOwn(scenarios, name));
if (unknown.length > 0) {
  const [known, tried] = [products, scenarios].map((all) => Object.keys(all).join(', '));
  console.error(`${unknown.join(', ')}: no such product or scenario.\nProducts: ${known}\nScenarios: ${tried}`);
  process.exit(2);
}

function chosen<T>(all: Readonly<Record<string, T>>): [string, T][] {
  const named = Object.entries(all).filter(([name]) => names.includes(name));
  return named.length > 0 ? named : Object.entries(all);
}

/** What the command line names. If it names no product, all are meant, and so for scenarios. */
export const selection = { names, products: chosen(products), scenarios: chosen(scenarios) };
