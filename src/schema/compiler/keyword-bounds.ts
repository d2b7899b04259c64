import { _, Name, str, type Ajv2020, type Code, type CodeGen, type KeywordCxt } from 'ajv/dist/2020.js';
import { enoughErrors } from '../checks.js';
import { comparisons } from '../comparisons.js';
import { around, overriding, type Generate } from './keyword-code.js';

/** The generated code's count of errors so far. */
const errors = new Name('errors');

// Stops looping over items or members once there are enough errors. The loop must have found one of them itself, so
// that `anyOf` and `not` still get the right verdict from it.
function leaveFailedLoop(cxt: KeywordCxt, generate: Generate): void {
  const { gen } = cxt;
  if (!cxt.allErrors) {
    generate(cxt);
    return;
  }
  const before = gen.const('before', errors);
  const bounded = (body: (item: Name) => void) => (item: Name) => {
    gen.if(_`${errors} >= ${enoughErrors} && ${errors} > ${before}`, () => gen.break());
    body(item);
  };
  const loops = overriding<CodeGen>(gen, {
    forRange: (name, from, to, body) => gen.forRange(name, from, to, bounded(body)),
    forIn: (name, object, body) => gen.forIn(name, object, bounded(body)),
  });
  generate(overriding(cxt, { gen: loops }));
}

// Skips a costly keyword, such as `pattern`, for a value that is over its `maxLength` or `maxItems`. When it collects
// all errors, ajv would else run the keyword on a value of any size.
function within(bound: 'maxLength' | 'maxItems'): (cxt: KeywordCxt, generate: Generate) => void {
  return (cxt, generate) => {
    const { gen, data } = cxt;
    const most: unknown = cxt.parentSchema[bound];
    if (!cxt.allErrors || typeof most !== 'number') {
      generate(cxt);
      return;
    }
    const length = (): Name => gen.scopeValue('func', { ref: comparisons.codePoints, code: _`comparisons.codePoints` });
    const fits: Code =
      bound === 'maxItems'
        ? _`${data}.length <= ${most}`
        : _`typeof ${data} != "string" || ${length()}(${data}) <= ${most}`;
    gen.if(fits, () => generate(cxt));
  };
}

// For `contains`: drops the error of each item that does not match. ajv would keep them all, even in first-error mode.
function forgetMisses(cxt: KeywordCxt, generate: Generate): void {
  const subschema: KeywordCxt['subschema'] = (applied, valid) => {
    const result = cxt.subschema(applied, valid);
    cxt.reset();
    return result;
  };
  generate(overriding(cxt, { subschema }));
}

// For `uniqueItems`: replaces ajv's comparison of every pair, which takes minutes for a thousand large objects.
function findDuplicates(cxt: KeywordCxt): void {
  const { gen, data } = cxt;
  if (cxt.schema !== true) return;
  const find = gen.scopeValue('func', { ref: comparisons.duplicates, code: _`comparisons.duplicates` });
  const pair = gen.const('pair', _`${find}(${data})`);
  cxt.setParams({ j: _`${pair}[0]`, i: _`${pair}[1]` });
  cxt.fail(pair);
}

// Cuts keys to 200 characters in error paths. ajv escapes the whole key again for each error below it, and even a valid
// value makes errors inside an `anyOf`.
function clipKeysInPaths(cxt: KeywordCxt, generate: Generate): void {
  const subschema: KeywordCxt['subschema'] = ({ dataProp: key, ...applied }, valid) => {
    if (!(key instanceof Name)) return cxt.subschema({ ...applied, dataProp: key }, valid);
    const step = cxt.gen.const('step', _`${key}.slice(0, 200).replaceAll("~", "~0").replaceAll("/", "~1")`);
    const it = { ...cxt.it, errorPath: str`${cxt.it.errorPath}/${step}` };
    return overriding(cxt, { it }).subschema({ ...applied, data: _`${cxt.data}[${key}]` }, valid);
  };
  generate(overriding(cxt, { subschema }));
}

/** Changes the code that ajv generates, so that time and memory grow no faster than the value, whatever its faults. */
export function boundKeywords(ajv: Ajv2020): void {
  around(ajv, ['contains'], forgetMisses);
  around(ajv, ['uniqueItems'], findDuplicates);
  around(ajv, ['additionalProperties', 'patternProperties', 'unevaluatedProperties'], clipKeysInPaths);
  around(ajv, ['$ref', '$dynamicRef'], (cxt, generate) => {
    cxt.gen.code(_`this.spend(${errors})`);
    generate(cxt);
  });
  if (!ajv.opts.allErrors) return;
  const members = ['additionalProperties', 'patternProperties', 'propertyNames', 'unevaluatedProperties'];
  around(ajv, ['items', 'unevaluatedItems', ...members], leaveFailedLoop);
  around(ajv, ['pattern', 'format'], within('maxLength'));
  around(ajv, ['uniqueItems'], within('maxItems'));
}
