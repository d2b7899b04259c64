import { defineApp, defineModule } from 'gatehouse-mcp';
import { operation } from '../../support/apps.js';

/** The input of each payment that was made. */
export const paid: unknown[] = [];

export const input = { type: 'object', properties: { amount: { type: 'integer' } } };

export const pay = (given: unknown, { step }: any) => step('pay', () => (paid.push(given), 'paid'));

/** The operations of `samples/2d2671c.json`. Their handlers must stay as they are. */
export const operations: Record<string, object> = {
  confirmed: {
    task: 'required',
    idempotent: true,
    input,
    asks: { sure: { form: { type: 'object', properties: {} } } },
    async run(given: unknown, context: any) {
      await context.step('hold', () => ({ until: 'noon' }));
      await context.ask.form('sure', { message: 'Sure?' });
      return pay(given, context);
    },
  },
  queued: { task: 'required', idempotent: true, input, run: pay },
  plain: { idempotent: true, input, run: pay },
  put: { run: (_input: unknown, { storage }: any) => storage.collection('notes').put('a', { at: new Date(0) }) },
  get: { run: async (_input: unknown, { storage }: any) => (await storage.collection('notes').get('a')).value },
};

/** An app of these operations. `module` and `settings` are those of a later deployment. */
export function appOf(definitions: Record<string, object>, module: object = {}, settings: object = {}) {
  const defined = Object.fromEntries(Object.entries(definitions).map(([key, one]) => [key, operation(one)]));
  const modules = [defineModule({ name: 't', storage: true, operations: defined, ...module })];
  return defineApp({ name: 'samples', version: '1', modules, ...settings });
}
