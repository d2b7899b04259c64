import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { bundle } from '../../../src/dev/bundle/esbuild.js';
import { writeOutput } from '../../../src/dev/bundle/output.js';
import { standaloneSource } from '../../../src/dev/bundle/precompile.js';
import type { CheckContext } from '../../../src/schema/checks.js';
import { comparisons } from '../../../src/schema/comparisons.js';
import { faultyDefaultsOf } from '../../../src/schema/compiler/compile.js';
import { formats } from '../../../src/schema/formats.js';
import { validatorFor } from '../../../src/schema/validators.js';
import { patience, runs } from '../../stress/effort.js';
import { project } from './project.js';

const keywordsOf = async (schema: object, data: unknown) => {
  const validator = await validatorFor(schema);
  return validator.test(data) ? [] : validator.explain(data).map(({ keyword }) => keyword);
};

describe('a validator', () => {
  it('is made once for a schema, fills in fresh defaults, and leaves the schema alone', async () => {
    const schema = { type: 'object', properties: { tags: { type: 'array', default: ['a'] } } };
    const validator = await validatorFor(schema);
    expect(await validatorFor(schema)).toBe(validator);
    const [first, second]: any[] = [{}, {}];
    validator.test(first);
    first.tags.push('b');
    validator.test(second);
    expect([second.tags, schema.properties.tags.default]).toEqual([['a'], ['a']]);
  });

  it.each<[string, object, unknown, string[]]>([
    ['coerces nothing', { type: 'integer' }, '3', ['type']],
    ['sees no inherited member', { required: ['constructor'] }, {}, ['required']],
    [
      'gives every error',
      { required: ['a', 'b'], maxProperties: 0 },
      { c: 1 },
      ['maxProperties', 'required', 'required'],
    ],
    ['counts code points', { maxLength: 2, pattern: '^a' }, '😀😀', ['pattern']],
    [
      'runs no pattern or format past maxLength',
      { maxLength: 3, pattern: '^(a+)+$', format: 'uri' },
      `${'a'.repeat(99)}!`,
      ['maxLength'],
    ],
    ['compares no items past maxItems', { maxItems: 2, uniqueItems: true }, [{}, {}, {}], ['maxItems']],
    ['compares objects with a key valueOf', { uniqueItems: true }, [{ valueOf: 1 }, { valueOf: 1 }], ['uniqueItems']],
    [
      'finds equal objects in any key order',
      { uniqueItems: true },
      [{ a: 1, b: [0] }, 1, { b: [-0], a: 1 }],
      ['uniqueItems'],
    ],
    ['tells a value from its text', { uniqueItems: true }, [1, '1', [1], '[1]', ['a,b'], ['a', 'b'], null, 'null'], []],
    [
      'finds __proto__ twice',
      { items: { type: 'string' }, uniqueItems: true },
      ['__proto__', '__proto__'],
      ['uniqueItems'],
    ],
    ['refuses base64 with one good line', { format: 'byte' }, '<b>\n\n', ['format']],
    ['takes base64', { format: 'byte' }, 'aGk=', []],
    ['refuses an overlong url unread', { format: 'url' }, `http://${':'.repeat(4e6)}`, ['format']],
    ['refuses an overlong regex unread', { format: 'regex' }, 'a'.repeat(5000), ['format']],
    ['takes a long data URI', { format: 'uri' }, `data:image/png;base64,${'A'.repeat(1e6)}`, []],
    ['forgets what contains passed over', { contains: { const: 1 } }, Array(5000).fill(0), ['contains']],
  ])('%s', async (_name, schema, data, keywords) => {
    expect(await keywordsOf(schema, data)).toEqual(keywords);
  });

  it('keeps apart two schemas with one $id', async () => {
    const $id = 'https://example.com/thing';
    expect(await keywordsOf({ $id, type: 'string' }, 1)).toEqual(['type']);
    expect(await keywordsOf({ $id, type: 'number' }, 1)).toEqual([]);
  });

  it("escapes a caller's key in a path, and cuts a long one", async () => {
    const validator = await validatorFor({ additionalProperties: { items: { type: 'string' } } });
    const errors = validator.explain({ 'a/b~': [1], ['k'.repeat(500)]: ['', 1] });
    expect(errors.map(({ instancePath }) => instancePath)).toEqual(['/a~1b~0/0', `/${'k'.repeat(200)}/1`]);
  });

  it('does not blame a branch of anyOf that had many errors, when another fits', async () => {
    const list = { anyOf: [{ items: { type: 'string' } }, { items: { type: 'number' } }] };
    const schema = { properties: { list, name: { type: 'string' } } };
    const errors = (await validatorFor(schema)).explain({ list: Array(1000).fill(1), name: 1 });
    expect(errors.map(({ instancePath }) => instancePath)).toEqual(['/name']);
  });

  it('explains a deep value of a recursive oneOf, where each level would double the work', async () => {
    const node = (kind: string) => ({ properties: { kind: { const: kind }, child: { $ref: '#' } } });
    let value: object = { kind: 'c' };
    for (let depth = 0; depth < 100; depth++) value = { kind: 'a', child: value };
    expect(await keywordsOf({ oneOf: [node('a'), node('b')] }, value)).toContain('const');
  });

  it('explains two million faults in a heap of 256 MB', async () => {
    const outdir = await project();
    const contents = `import { validatorFor } from './src/schema/validators.js';
      const list = Array(2e6).fill(1);
      const members = Object.fromEntries(Array.from({ length: 3e5 }, (_, index) => ['k' + index, 1]));
      const tree = { anyOf: [{ type: 'string' }, { type: 'array', items: { $ref: '#/$defs/tree' } }] };
      for (const [schema, data] of [
        [{ items: { type: 'string' } }, list],
        [{ items: { $ref: '#/$defs/tree' }, $defs: { tree } }, list],
        [{ unevaluatedItems: { type: 'string' } }, list],
        [{ contains: { type: 'string' } }, list],
        [{ additionalProperties: false }, members],
        [{ patternProperties: { '^k': { type: 'string' } } }, members],
        [{ propertyNames: { maxLength: 1 } }, members],
        [{ unevaluatedProperties: false }, members],
      ]) {
        const validator = await validatorFor(schema);
        console.log(validator.test(data), validator.explain(data).length);
      }`;
    const { outputFiles } = await bundle({ stdin: { contents, resolveDir: process.cwd() }, outdir });
    await writeOutput(outdir, outputFiles);
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--max-old-space-size=256', join(outdir, 'stdin.mjs')],
      { env: {} },
    );
    expect(stdout.trim().split('\n')).toEqual([200, 200, 200, 1, 200, 200, 200, 200].map((count) => `false ${count}`));
  });
});

describe('a precompiled validator', () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const scalar = fc.constantFrom<unknown>(
    null,
    true,
    0,
    1,
    2.5,
    7,
    '',
    'a',
    'ab',
    '😀😀',
    '2026-02-28',
    'a@example.com',
  );
  const { value } = fc.letrec<{ value: unknown }>((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      fc.array(tie('value'), { maxLength: 4 }),
      fc.dictionary(key, tie('value')),
    ),
  }));
  const small = fc.nat(3);
  const { schema } = fc.letrec<{ schema: object }>((tie) => {
    const inner = tie('schema');
    const list = fc.array(inner, { minLength: 1, maxLength: 2 });
    const member = fc.oneof(inner, fc.constant({ $ref: '#' }));
    const some = (keywords: Record<string, fc.Arbitrary<unknown>>) => fc.record(keywords, { requiredKeys: [] });
    return {
      schema: fc.oneof(
        { maxDepth: 3, depthSize: 'large' },
        some({ type: fc.constantFrom('string', 'integer', 'object', 'array', ['number', 'null']), default: scalar }),
        some({ enum: fc.array(value, { minLength: 1, maxLength: 1 }), minimum: small }),
        some({
          minLength: small,
          maxLength: small,
          pattern: fc.constant('^a'),
          format: fc.constantFrom('date', 'email'),
        }),
        some({ items: member, prefixItems: list, maxItems: small, uniqueItems: fc.boolean() }),
        some({ contains: inner, minContains: small, maxContains: small, unevaluatedItems: inner }),
        some({ properties: fc.dictionary(key, member), required: fc.uniqueArray(key), additionalProperties: member }),
        some({ patternProperties: fc.record({ '^a': inner }), propertyNames: inner, unevaluatedProperties: inner }),
        some({ anyOf: list, not: inner }),
        some({ oneOf: list, allOf: list }),
        fc.record({ if: inner, then: inner, else: inner }),
      ),
    };
  });

  it(
    'agrees with the one compiled at run time, and with plain ajv',
    async () => {
      const copy = (data: unknown) => JSON.parse(JSON.stringify(data));
      const ajv = addFormats.default(new Ajv2020({ strict: false, useDefaults: true, ownProperties: true }));
      const contextOf = (): CheckContext => ({ spend() {}, trials: 0, pending: [] });
      const verdicts = new Set<boolean>();
      const agree = async (declared: object, values: unknown[]) => {
        const source = standaloneSource(declared).replace(/^.*?export default/, 'return');
        const { firstError, allErrors } = new Function('formats', source)(formats)(comparisons);
        const validator = await validatorFor(declared);
        const oracle = ajv.compile(copy(declared));
        // ajv fills in a default that breaks its schema, none in a union, and any behind a reference.
        const json = JSON.stringify(declared);
        const fillsAsAjv =
          !json.includes('"default"') || (!/Of"|"\$ref"/.test(json) && faultyDefaultsOf(declared).length === 0);
        for (const data of values) {
          const [built, compiled, plain] = [copy(data), copy(data), copy(data)];
          const valid = validator.test(compiled);
          verdicts.add(valid);
          const context = contextOf();
          expect(firstError.call(context, built)).toBe(valid);
          for (const [holder, name, filled] of valid ? context.pending : [])
            if (!(name in holder)) holder[name] = filled;
          expect(built).toEqual(compiled);
          if (fillsAsAjv) expect([oracle(plain), plain]).toEqual([valid, compiled]);
          if (valid) continue;
          const errors = validator.explain(compiled);
          if (!allErrors.call(contextOf(), built)) expect(allErrors.errors.slice(0, 200)).toEqual(errors);
        }
      };
      await fc.assert(fc.asyncProperty(schema, fc.array(value, { minLength: 20, maxLength: 20 }), agree), runs(150));
      expect(verdicts.size).toBe(2);
    },
    patience,
  );
});
