import { readFileSync } from 'node:fs';
import { compileSources } from '../support/compile.js';

const preamble = `
  import { defineOperation, problems } from 'gatehouse-mcp';
  const [description, access] = ['For a test.', 'authenticated'] as const;
  const input = { type: 'object', properties: { name: { type: 'string' } }, required: ['name'] } as const;
  const output = { type: 'object', properties: { total: { type: 'number' } }, required: ['total'] } as const;
  const loose = { type: 'object', properties: { name: { type: 'string' } } };`;

/** Each is the members of a definition, a line each. `at` is the text that the error underlines, on the line `line`. */
const mistakes = [
  {
    mistake: 'a wrong field in the result',
    members: ['access', 'output', `run: () => ({ total: 'many' })`],
    line: /^run/,
    at: /^total$/,
    says: /Type 'string' is not assignable to type 'number'/,
    longest: 80,
  },
  {
    mistake: 'a wrong result of an async function with several returns',
    members: [
      'access',
      'input',
      'output',
      `async run({ name }) { if (name) return { total: name }; return problems.notFound('Gone.'); }`,
    ],
    line: /^async run/,
    at: /^run$/,
    says: /'total' are incompatible.\s+Type 'string' is not assignable to type 'number'.$/,
    longest: 1100,
  },
  {
    mistake: 'a misspelt key',
    members: ['access', 'input', 'idempotant: true', 'run: () => null'],
    line: /^idempotant/,
    at: /^idempotant$/,
    says: /Did you mean to write 'idempotent'\?$/,
    longest: 400,
  },
  {
    mistake: 'a missing access rule',
    members: ['input', 'run: () => null'],
    line: /^defineOperation/,
    at: /^\{/,
    says: /\n +Property 'access' is missing/,
    longest: 1000,
  },
  {
    mistake: 'an input schema without "as const"',
    members: ['access', 'input: loose', 'run: () => null'],
    line: /^input: loose/,
    at: /^input$/,
    says: /not assignable to type 'Schema'/,
    longest: 400,
  },
  {
    mistake: 'an output schema without "as const"',
    members: ['access', 'output: loose', 'run: () => ({})'],
    line: /^output: loose/,
    at: /^output$/,
    says: /not assignable to type 'Schema'/,
    longest: 400,
  },
  {
    mistake: 'an undeclared question',
    members: [
      'access',
      'asks: { sure: { form: input } }',
      `run: (_input, { ask }) => ask.form('confirm', { message: 'Sure?' })`,
    ],
    line: /^run/,
    at: /^'confirm'$/,
    says: /"confirm".*"sure"/,
    longest: 100,
  },
  {
    mistake: 'a wrong field of the input',
    members: ['access', 'input', 'run: ({ nickname }) => nickname'],
    line: /^run/,
    at: /^nickname$/,
    says: /'nickname' does not exist on type '\{ name: string; \}'/,
    longest: 100,
  },
];

const [definitions, wrappers, steps, ...compiled] = compileSources([
  readFileSync('test/core/typed-definitions.ts', 'utf8'),
  readFileSync('test/core/typed-wrappers.ts', 'utf8'),
  readFileSync('test/core/typed-steps.ts', 'utf8'),
  ...mistakes.map(({ members }) => `${preamble}\ndefineOperation({\n${['description', ...members].join(',\n')}\n});`),
]);

test('an undeclared input field and a wrong result do not compile, and what is right does', () => {
  expect(definitions!.errors).toEqual([]);
});

test('a step and storage give plain data for a class, and all else as it was', () => {
  expect(steps!.errors).toEqual([]);
});

test('a generic wrapper keeps the types of input, output and questions', () => {
  expect(wrappers!.errors).toEqual([]);
});

test("a wrapper's declarations name only types that a user can import", () => {
  const { declarations } = wrappers!;
  expect(declarations).toContain('export declare function clerkOperation<');
  const modules = [...declarations.matchAll(/(?:import\(|from )["']([^"']+)/g)].map(([, name]) => name);
  expect(new Set(modules)).toEqual(new Set(['gatehouse-mcp']));
});

test.each(mistakes.map((each, index) => ({ ...each, errors: compiled[index]!.errors })))(
  '$mistake gives one error of at most $longest characters, where it was made',
  ({ errors, line, at, says, longest }) => {
    expect(errors).toEqual([
      { line: expect.stringMatching(line), at: expect.stringMatching(at), message: expect.stringMatching(says) },
    ]);
    expect(errors[0]!.message.length).toBeLessThanOrEqual(longest);
  },
);
