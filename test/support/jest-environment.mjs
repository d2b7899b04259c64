import { createRequire } from 'node:module';
import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';

/** The language's own globals that no test replaces. Fake timers replace `Date`, so it is not among them. */
const builtIns =
  `Array ArrayBuffer BigInt Boolean Error Function JSON Map Math Number Object Promise Proxy Reflect RegExp
  Set String Symbol TypeError Uint8Array WeakMap WeakSet`.split(/\s+/);

export default class extends TestEnvironment {
  async setup() {
    await super.setup();
    // Jest finds a global through a proxy each time that code names it. A constant of the same name is found at once.
    runInContext(`const { ${builtIns.join(', ')} } = globalThis;`, this.getVmContext());
    this.global.requireOutsideJest = createRequire(import.meta.url);
  }
}
