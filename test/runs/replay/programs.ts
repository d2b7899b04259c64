import fc from 'fast-check';

/** What a generated handler does. Steps and questions share their few names, whichever branch they are in. */
export type Leaf =
  | { kind: 'step'; name: string; throws: boolean; large: boolean }
  | { kind: 'sleep'; seconds: number }
  | { kind: 'ask' };

export type Program = Leaf | { kind: 'sequence' | 'all' | 'race'; parts: Program[] };

const rarely = fc.nat(7).map((number) => number === 0);

const leaf: fc.Arbitrary<Leaf> = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constant('step'), name: fc.constantFrom('a', 'b'), throws: rarely, large: rarely }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('sleep'), seconds: fc.constantFrom(0, 0.002, 10, 60, 2000) }) },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('ask') }) },
);

function group(depth: number): fc.Arbitrary<Program> {
  const part = depth === 1 ? leaf : fc.oneof(leaf, group(depth - 1));
  const parts = fc.array(part, { minLength: 2, maxLength: 3 });
  return fc.record({ kind: fc.constantFrom('sequence', 'all', 'race'), parts });
}

/** Work that goes on beside an open question, so that its answer can come in the middle of a round. */
const besideQuestion = group(1).map((work): Program => ({
  kind: 'all',
  parts: [{ kind: 'ask' }, { kind: 'sequence', parts: [{ kind: 'sleep', seconds: 10 }, work] }],
}));

export const programs = fc
  .array(fc.oneof({ weight: 3, arbitrary: group(3) }, { weight: 1, arbitrary: besideQuestion }), {
    minLength: 1,
    maxLength: 2,
  })
  .map((parts): Program => ({ kind: 'sequence', parts }));

/** Runs a program with plain promises. Each leaf is known by its path, such as `.0.2`. */
export async function interpret(
  program: Program,
  perform: (leaf: Leaf, path: string) => Promise<unknown>,
  race = (entrants: (() => Promise<unknown>)[]) => Promise.race(entrants.map((begin) => begin())),
  path = '',
): Promise<unknown> {
  if (!('parts' in program)) return perform(program, path);
  const start = (part: Program, index: number) => interpret(part, perform, race, `${path}.${index}`);
  if (program.kind === 'all') return Promise.all(program.parts.map(start));
  if (program.kind === 'race') return race(program.parts.map((part, index) => () => start(part, index)));
  const results = [];
  for (const [index, part] of program.parts.entries()) results.push(await start(part, index));
  return results;
}

/** A leaf's path, and what it gave. */
export type Arrival = [string, unknown];

/** The result of one uninterrupted run whose leaves end in this order. It throws if no run could have that order. */
export async function uninterrupted(program: Program, arrivals: Arrival[]): Promise<unknown> {
  const begun = new Map<string, (value: unknown) => void>();
  let result: unknown = 'unfinished';
  void interpret(program, (_leaf, path) => new Promise((end) => begun.set(path, end))).then((all) => (result = all));
  for (const [path, value] of arrivals) {
    if (!begun.has(path)) throw new Error(`${path} ended before it began.`);
    begun.get(path)!(value);
    await new Promise(setImmediate);
  }
  return result;
}
