import { defineApp, defineModule, defineOperation, type App } from 'gatehouse-mcp';

type Definition = Partial<Parameters<typeof defineOperation<any, any, any, any, any, any, any>>[0]>;

/** An operation that anyone may call, and that returns its input unless told otherwise. */
export const operation = (definition: Definition = {}) =>
  defineOperation<any, any, any, any, any, any, any>({
    description: 'For a test.',
    access: 'authenticated',
    run: (input) => input,
    ...definition,
  });

/** An app whose one module, `t`, has these operations. */
export function appOf(definitions: Record<string, Definition>, settings: Partial<App> = {}): App {
  const operations = Object.fromEntries(Object.entries(definitions).map(([key, one]) => [key, operation(one)]));
  return defineApp({ name: 'test', version: '1.2.3', modules: [defineModule({ name: 't', operations })], ...settings });
}
