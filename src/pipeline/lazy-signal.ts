/** An abort signal that is made only when it is needed, as most handlers never read theirs. */
export interface LazySignal {
  readonly signal: () => AbortSignal;
  readonly abort: (reason: Error) => void;
}

/** Makes a call's signal. */
export function createLazySignal(): LazySignal {
  let controller: AbortController | undefined;
  return {
    signal: () => (controller ??= new AbortController()).signal,
    abort: (reason) => (controller ??= new AbortController()).abort(reason),
  };
}

/**
 * The members, with a getter for the signal. V8 puts a getter in its old generation, so one that shared a scope with a
 * call would keep all of the call's data alive until the next full collection.
 */
export function withSignal<T extends object>(
  members: T,
  signal: LazySignal['signal'],
): T & { readonly signal: AbortSignal } {
  return {
    ...members,
    get signal() {
      return signal();
    },
  };
}
