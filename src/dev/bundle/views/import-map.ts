import { objectOf } from '../../../json/values.js';

/** The names that a page's import map gives an address on the network, as patterns for esbuild's `external`. */
export function remoteImports(page: string, json: string): { name: string; address: string }[] {
  let map: unknown;
  try {
    map = JSON.parse(json);
  } catch (error) {
    throw new Error(`the import map in ${page} is not JSON: ${(error as Error).message}`, { cause: error });
  }
  return Object.entries(objectOf(objectOf(map).imports)).flatMap(([name, address]) =>
    typeof address === 'string' && /^(https?:)?\/\//.test(address)
      ? [{ name: name.replace(/\/$/, '/*'), address }]
      : [],
  );
}
