import { startInstance, type FunctionOptions, type Instance } from './instance.js';

/** How many instances a function may have, and whether it keeps them. */
export interface PoolOptions extends FunctionOptions {
  readonly concurrency: number;
  /** Invocations that may wait for an instance. Any more are throttled. */
  readonly backlog: number;
  /** Gives each invocation a new instance. */
  readonly fresh?: boolean;
}

/** A function and its instances. */
export interface Pool {
  /** Starts the first instance, and throws if the function cannot start. */
  warm(): Promise<void>;
  /** Gives the result as JSON, or undefined if throttled. An event that is `abandoned` while it waits never runs. */
  invoke(event: string, abandoned?: AbortSignal): Promise<string | undefined>;
  /** Resolves when the invocations so far have ended. */
  drained(): Promise<void>;
  stop(): Promise<void>;
}

/** Runs a function as Lambda does: one invocation at a time in each instance, and a new instance when none is idle. */
export function createPool(options: PoolOptions): Pool {
  const instances = new Set<Instance>();
  const idle: Instance[] = [];
  const waiting: (() => void)[] = [];
  const running = new Set<Promise<unknown>>();
  let places = options.concurrency;
  let stopped = false;

  function take(): Instance {
    if (stopped) throw new Error('The function has been stopped.');
    for (let instance = idle.pop(); instance; instance = idle.pop()) {
      if (instance.alive()) return instance;
      instances.delete(instance);
    }
    const instance = startInstance(options);
    instances.add(instance);
    return instance;
  }

  async function use<T>(work: (instance: Instance) => Promise<T>, abandoned?: AbortSignal): Promise<T> {
    if (places > 0) places -= 1;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    let instance: Instance | undefined;
    try {
      abandoned?.throwIfAborted();
      instance = take();
      return await work(instance);
    } finally {
      if (options.fresh) void instance?.stop();
      if (instance) idle.push(instance);
      const successor = waiting.shift();
      if (successor) successor();
      else places += 1;
    }
  }

  return {
    warm: () => use((instance) => instance.warm()),
    async invoke(event, abandoned) {
      if (places === 0 && waiting.length >= options.backlog) return undefined;
      const invocation = use((instance) => instance.invoke(event), abandoned);
      running.add(invocation);
      return invocation.finally(() => running.delete(invocation));
    },
    async drained() {
      while (running.size > 0) await Promise.allSettled(running);
    },
    async stop() {
      stopped = true;
      await Promise.all([...instances].map((instance) => instance.stop()));
    },
  };
}
