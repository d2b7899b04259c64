import type { FromSchema, JSONSchema } from 'json-schema-to-ts';

/** A hand-written JSON Schema 2020-12. Write it inline or `as const`, so that types can be read from it. */
export type Schema = Exclude<JSONSchema, boolean>;

type Declared<T> = { [K in keyof T as string extends K ? never : K]: T[K] };

/** Drops the index signature of an open object, so that reading an undeclared field does not compile. */
type Closed<T> = T extends readonly unknown[]
  ? { [K in keyof T]: Closed<T[K]> }
  : T extends object
    ? [keyof Declared<T>] extends [never]
      ? T
      : { [K in keyof T as string extends K ? (unknown extends T[K] ? never : K) : K]: Closed<T[K]> }
    : T;

/** The type of a value that passed the schema, with its defaults filled in. */
export type Validated<S extends Schema> = Closed<FromSchema<S>>;

type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

/** The type of a value that would pass the schema: a field with a default may be left out. */
export type Accepted<S extends Schema> = Frozen<Closed<FromSchema<S, { keepDefaultedPropertiesOptional: true }>>>;

/** The input of a definition that declares none. */
export const noInput = { type: 'object', properties: {}, additionalProperties: false } as const;
