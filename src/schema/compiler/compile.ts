import { _, Ajv2020, Name, type ValidateFunction } from 'ajv/dist/2020.js';
import { objectOf, own, pointerTo, throughJson, type JsonObject } from '../../json/values.js';
import type { Checks } from '../checks.js';
import { comparisons } from '../comparisons.js';
import { defaultsIn, fillDefaults, type PropertyDefault } from './defaults.js';
import { formats } from '../formats.js';
import { boundKeywords } from './keyword-bounds.js';
import { around } from './keyword-code.js';
import { keywordMeantBy } from '../reading/keywords.js';
import { reachableFrom } from '../references.js';
import { subschemasOf } from '../subschemas.js';

/** A compiled schema, with the instance that can print it as source. */
export interface Compilation {
  readonly ajv: Ajv2020;
  readonly check: ValidateFunction;
}

// Strict mode also frowns on schemas that are legal. Only a misspelt keyword is surely a mistake: it checks nothing.
function refuseMisspeltKeyword(message: unknown): void {
  const key = /unknown keyword: "(.*)"$/s.exec(String(message))?.[1];
  const meant = key && keywordMeantBy(key);
  if (!meant) return;
  throw new Error(`"${key}" is not a JSON Schema keyword. Did you mean "${meant}"? Start a key of your own with "x-".`);
}

// Our replacements for ajv's run-time helpers, by the `require` expression with which ajv's generated code loads each.
const replacements = new Map<string, Parameters<Ajv2020['scope']['value']>[1]>([
  ['require("ajv/dist/runtime/equal").default', { ref: comparisons.equal, code: _`comparisons.equal` }],
  ['require("ajv/dist/runtime/ucs2length").default', { ref: comparisons.codePoints, code: _`comparisons.codePoints` }],
]);

function divideAsDecimals(ajv: Ajv2020): void {
  ajv.removeKeyword('multipleOf').addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    error: { message: ({ schema }) => `must be a multiple of ${String(schema)}` },
    code(cxt) {
      const test = cxt.gen.scopeValue('func', { ref: comparisons.isMultiple, code: _`comparisons.isMultiple` });
      cxt.fail(_`!${test}(${cxt.data}, ${cxt.schemaCode})`);
    },
  });
}

// ajv starts an error's `schemaPath` afresh behind a reference, which hides the alternative that the error belongs to.
function traceReferences(ajv: Ajv2020): void {
  around(ajv, ['$ref', '$dynamicRef'], (cxt, generate) => {
    const { gen, it, keyword } = cxt;
    const before = gen.const('before', new Name('errors'));
    generate(cxt);
    if (!cxt.allErrors) return;
    gen.forRange('index', before, new Name('errors'), (index) => {
      const path = _`vErrors[${index}].schemaPath`;
      gen.assign(path, _`${`${it.errSchemaPath}/${keyword}`} + ${path}.slice(1)`);
    });
  });
}

// Each schema gets an ajv instance of its own, so that two schemas may have the same `$id`.
function createAjv(allErrors: boolean, defaults: readonly PropertyDefault[]): Ajv2020 {
  const ajv = new Ajv2020({
    allErrors,
    passContext: true,
    // `traceReferences` needs each reference to be a call.
    inlineRefs: !allErrors,
    ownProperties: true,
    formats,
    validateSchema: false,
    strictSchema: 'log',
    strictTypes: false,
    strictTuples: false,
    logger: { log: refuseMisspeltKeyword, warn: refuseMisspeltKeyword, error: () => undefined },
    code: { source: true, formats: _`formats` },
  });
  const register = ajv.scope.value.bind(ajv.scope);
  ajv.scope.value = (name, value) => register(name, replacements.get(String(value.code)) ?? value);
  divideAsDecimals(ajv);
  boundKeywords(ajv);
  fillDefaults(ajv, defaults);
  if (allErrors) traceReferences(ajv);
  return ajv;
}

let judge: Ajv2020 | undefined;

/** A copy of a schema for ajv, or an error that says what is wrong with the schema. */
function checked(declared: object | boolean): JsonObject {
  const schema = declared === false ? { not: {} } : objectOf(throughJson(declared));
  // Older drafts have been translated by now, and the build warns of any other.
  delete schema.$schema;
  if ('$async' in schema) throw new Error('"$async" is not supported. Put asynchronous rules in check.');
  judge ??= new Ajv2020();
  if (judge.validateSchema(schema) !== true) {
    const [{ instancePath, message = 'is wrong', params } = { instancePath: '', params: {} }] = judge.errors ?? [];
    const allowed = 'allowedValues' in params ? `: ${JSON.stringify(params.allowedValues)}` : '';
    throw new Error(`#${instancePath} ${message}${allowed}. Write it as JSON Schema.`);
  }
  for (const subschema of reachableFrom(schema)) {
    // ajv skips a property of this name, but not a pattern that matches it.
    const proto = own(objectOf(subschema.properties), '__proto__');
    if (proto !== undefined)
      subschema.patternProperties = { '^__proto__$': proto, ...objectOf(subschema.patternProperties) };
    // An unknown format is an annotation (JSON Schema Validation 2020-12, section 7.2.3), and the build warns of it.
    if (typeof subschema.format === 'string' && !Object.hasOwn(formats, subschema.format)) delete subschema.format;
  }
  return schema;
}

/** A default that breaks its property's schema. It is never filled in. */
export interface FaultyDefault extends PropertyDefault {
  /** The JSON Pointer of its property, after a `#`. */
  readonly at: string;
  readonly reason: string;
}

function faultsAmong(defaults: readonly PropertyDefault[], schema: JsonObject): FaultyDefault[] {
  if (defaults.length === 0) return [];
  const ajv = createAjv(false, defaults).addSchema(schema, 'root');
  const places = new Map(subschemasOf(schema).map((one) => [one.schema, one.at]));
  function reasonAgainst(value: unknown, at: string): string | undefined {
    const check = ajv.getSchema(`root#${at.slice(1).split('/').map(encodeURIComponent).join('/')}`);
    try {
      if (!check || check.call({ spend: () => undefined, trials: 0, pending: [] }, structuredClone(value)))
        return undefined;
      return check.errors?.[0]?.message ?? 'is not valid';
    } catch (error) {
      if (error instanceof RangeError) return 'would be filled in inside itself without end';
      throw error;
    }
  }
  return defaults.flatMap((one) => {
    const holderAt = places.get(one.holder);
    const at = `${holderAt ?? ''}/properties${pointerTo(one.name)}`;
    const reason = holderAt && reasonAgainst(one.value, at);
    return reason ? [{ ...one, at, reason }] : [];
  });
}

/** The defaults of a well-formed schema that cannot be filled in. */
export function faultyDefaultsOf(declared: object): FaultyDefault[] {
  const schema = checked(declared);
  return faultsAmong(defaultsIn(schema), schema);
}

/** Compiles a copy of a schema both ways, or throws an error that says what is wrong with it. */
export function compilationsOf(declared: object): Record<keyof Checks, Compilation> {
  const schema = checked(declared);
  try {
    const all = defaultsIn(schema);
    const faulty = faultsAmong(all, schema);
    const defaults = all.filter(
      (one) => !faulty.some(({ holder, name }) => holder === one.holder && name === one.name),
    );
    const compilation = (allErrors: boolean): Compilation => {
      const ajv = createAjv(allErrors, defaults);
      return { ajv, check: ajv.compile(schema) };
    };
    return { firstError: compilation(false), allErrors: compilation(true) };
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new Error(`${error.message}. Write the pattern as JavaScript does, with ^ and $ as its anchors.`, {
      cause: error,
    });
  }
}

/** A schema's checks, ready to run. */
export function compile(schema: object): Checks {
  const { firstError, allErrors } = compilationsOf(schema);
  return { firstError: firstError.check, allErrors: allErrors.check };
}
