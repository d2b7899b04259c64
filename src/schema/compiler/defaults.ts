// ajv's own `useDefaults` fills nothing in an `anyOf` or a `oneOf`, unless the alternative is behind a `$ref`: then it
// fills that alternative's defaults whether it matches or not. This takes its place.
import { _, stringify, type Ajv2020, type KeywordCxt } from 'ajv/dist/2020.js';
import { objectOf, type JsonObject } from '../../json/values.js';
import { around, overriding } from './keyword-code.js';
import { defaultOf, reachableFrom, resolverOf } from '../references.js';

/** The default of one property of the object schema `holder`. */
export interface PropertyDefault {
  readonly holder: JsonObject;
  readonly name: string;
  readonly value: unknown;
}

/** Marks a schema that has defaults to fill in. It is added only to the copy that ajv compiles. */
const fillKeyword = 'x-gatehouse-fill';

/** Every property's default: its own, or else the first that its `$ref` or its `allOf` leads to. */
export function defaultsIn(root: JsonObject): PropertyDefault[] {
  const resolve = resolverOf(root);
  return reachableFrom(root).flatMap((holder) =>
    Object.entries(objectOf(holder.properties))
      .map(([name, property]) => ({ holder, name, value: defaultOf(property, resolve) }))
      .filter(({ name, value }) => value !== undefined && name !== '__proto__'),
  );
}

function fill(cxt: KeywordCxt, { name, value }: PropertyDefault): void {
  const { gen, data } = cxt;
  gen.if(_`${data}[${name}] === undefined || !Object.hasOwn(${data}, ${name})`, () => {
    const fresh = gen.const('fresh', stringify(value));
    gen.if(_`this.trials === 0`).assign(_`${data}[${name}]`, fresh);
    gen.else().code(_`this.pending.push([${data}, ${name}, ${fresh}])`);
    // `properties` will not see a pending value, which may have defaults inside it.
    if (typeof value === 'object' && value !== null) {
      cxt.subschema({ keyword: 'properties', schemaProp: name, data: fresh, compositeRule: true }, gen.name('valid'));
      cxt.reset();
    }
    gen.endIf();
  });
}

/** Makes each subschema of a keyword a trial. Only the first alternative that matches keeps its pending defaults. */
function asTrials(cxt: KeywordCxt, generate: (cxt: KeywordCxt) => void): void {
  const { gen, keyword } = cxt;
  const isUnion = keyword === 'anyOf' || keyword === 'oneOf';
  const settled = gen.let('settled', !isUnion);
  const subschema: KeywordCxt['subschema'] = (applied, valid) => {
    // `then` and `else` are no trials: they apply for certain.
    if (!applied.compositeRule) return cxt.subschema(applied, valid);
    const before = gen.const('pending', _`this.pending.length`);
    gen.code(_`this.trials++`);
    const result = cxt.subschema(applied, valid);
    gen.code(_`this.trials--`);
    gen.if(
      _`${settled} || !${valid}`,
      () => gen.assign(_`this.pending.length`, before),
      () => gen.assign(settled, true),
    );
    return result;
  };
  generate(overriding(cxt, { subschema }));
}

/** Makes the code that ajv generates fill in these defaults. See `CheckContext` for how. It marks their holders. */
export function fillDefaults(ajv: Ajv2020, defaults: readonly PropertyDefault[]): void {
  if (defaults.length === 0) return;
  for (const { holder } of defaults) holder[fillKeyword] = true;
  ajv.addKeyword({
    keyword: fillKeyword,
    type: 'object',
    // The first of ajv's keywords for objects, so that `required` sees the defaults.
    before: 'maxProperties',
    trackErrors: true,
    code(cxt) {
      for (const one of defaults) if (one.holder === cxt.parentSchema) fill(cxt, one);
    },
  });
  around(ajv, ['anyOf', 'oneOf', 'not', 'if', 'contains'], asTrials);
}
