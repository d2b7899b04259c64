import type { Content } from './content.js';
import type { Problem } from './problem.js';

/** What comes back as it was. */
type Kept = string | number | boolean | bigint | null | undefined | Date | ArrayBuffer | ArrayBufferView | Problem;

type Method = (...given: never[]) => unknown;

/** The members of an object that are data. */
type Members<T> = {
  [K in keyof T as K extends symbol ? never : 0 extends 1 & T[K] ? K : T[K] extends Method ? never : K]: Recorded<T[K]>;
};

/**
 * What a step or `storage` gives back for a `T`. Plain data, dates, bigints, maps, sets and bytes are as they were. An
 * instance of any other class is what its `toJSON` gives, or else its members without its methods.
 */
export type Recorded<T> = unknown extends T
  ? T
  : // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a step that gives nothing
    T extends Kept | void
    ? T
    : T extends Method | symbol
      ? undefined
      : T extends readonly unknown[]
        ? RecordedList<T>
        : T extends Map<infer K, infer V>
          ? Map<Recorded<K>, Recorded<V>>
          : T extends ReadonlyMap<infer K, infer V>
            ? ReadonlyMap<Recorded<K>, Recorded<V>>
            : T extends Set<infer V>
              ? Set<Recorded<V>>
              : T extends ReadonlySet<infer V>
                ? ReadonlySet<Recorded<V>>
                : T extends Content<infer Data>
                  ? Content<Recorded<Data>>
                  : T extends { toJSON(): infer Json }
                    ? Recorded<Json>
                    : Members<T>;

/** An array is written with `[]`, which the compiler expands only when it must, so that a recursive type has an end. */
type RecordedList<T extends readonly unknown[]> = T[number][] extends T
  ? T extends unknown[]
    ? Recorded<T[number]>[]
    : readonly Recorded<T[number]>[]
  : { [K in keyof T]: Recorded<T[K]> };
