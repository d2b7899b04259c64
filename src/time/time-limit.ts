/**
 * Settles as `work` does, or as `late` does if `endsAt` (epoch milliseconds) comes first. The work itself goes on, unless
 * `late` aborts it. To fail, `late` gives a rejected promise.
 */
export function withTimeLimit<T>(endsAt: number, work: T | PromiseLike<T>, late: () => T | Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(late()), endsAt - Date.now());
    void Promise.resolve(work)
      .then(resolve, reject)
      .then(() => clearTimeout(timer));
  });
}
