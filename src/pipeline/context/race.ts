/** Throws unless `context.race` was given a list with something in it. An empty race would never end. */
export function requireEntrants(given: readonly unknown[]): void {
  if (!Array.isArray(given) || given.length === 0) throw new Error('context.race needs an array that is not empty.');
}

/** A race outside a run, where nothing is stored that could be withdrawn. */
export async function plainRace(given: readonly unknown[]): Promise<unknown> {
  requireEntrants(given);
  return Promise.race(given.map((one) => (typeof one === 'function' ? (one as () => unknown)() : one)));
}
