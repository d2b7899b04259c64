import type { App } from '../../core/definitions/app.js';
import type { Module } from '../../core/definitions/module.js';
import type { Operation } from '../../core/definitions/operation.js';
import type { CallOptions } from './call-options.js';

type Signatures<M> =
  M extends Module<infer Name, infer Operations>
    ? [Operations] extends [never]
      ? never
      : {
          [Key in keyof Operations & string]: Operations[Key] extends Operation<infer Input, infer Output>
            ? { name: `${Name}.${Key}`; input: Input; output: Output }
            : never;
        }[keyof Operations & string]
    : never;

/** An app's operations, by name. */
export type OperationsOf<A extends App> = { [S in Signatures<A['modules'][number]> as S['name']]: S };

/** What `call` takes after the name. The input may be left out if it has no required field. */
export type ArgumentsOf<S> = S extends { input: infer Input }
  ? Record<string, never> extends Input
    ? [input?: Input, options?: CallOptions]
    : [input: Input, options?: CallOptions]
  : never;

/** What `call` gives. */
export type OutputOf<S> = S extends { output: infer Output } ? Output : never;
