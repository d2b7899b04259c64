// Compiled, never run: see types.slow.test.ts.
import { defineApp } from '../../src/app.js';
import { content } from '../../src/core/content.js';
import { defineModule } from '../../src/core/definitions/module.js';
import { defineOperation, type Operation } from '../../src/core/definitions/operation.js';
import { problems } from '../../src/core/problems.js';

const open = { description: 'For a test.', access: 'authenticated' } as const;
const input = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    size: { type: 'integer', default: 1 },
    address: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
  },
  required: ['name'],
} as const;
const output = {
  type: 'object',
  properties: { status: { type: 'string', enum: ['ok', 'late'] }, tags: { type: 'array', items: { type: 'string' } } },
  required: ['status'],
} as const;

defineOperation({ ...open, input, run: ({ name, size, address }) => name.repeat(size) + (address?.city ?? '') });
defineOperation({ ...open, output, run: () => ({ status: 'ok', tags: ['a'] }) });
defineOperation({ ...open, output, run: async () => (Date.now() ? { status: 'late' } : problems.notFound('Gone.')) });
defineOperation({ ...open, output, run: () => content([{ type: 'text', text: 'Done.' }], { status: 'ok' }) });

// @ts-expect-error The input has no such field.
defineOperation({ ...open, input, run: (given) => given.nickname });
// @ts-expect-error Nor has the object inside it.
defineOperation({ ...open, input, run: (given) => given.address?.street });
// @ts-expect-error There is no input at all.
defineOperation({ ...open, run: (given) => given.name });
// @ts-expect-error The field is optional.
defineOperation({ ...open, input, run: (given) => given.address.city });
// @ts-expect-error `check` sees the same input.
defineOperation({ ...open, input, check: (given) => given.nickname, run: () => null });
// @ts-expect-error A required field is missing.
defineOperation({ ...open, output, run: () => ({ tags: [] }) });
// @ts-expect-error The value is not among the choices.
defineOperation({ ...open, output, run: async () => ({ status: 'early' }) });
// @ts-expect-error An item has the wrong type.
defineOperation({ ...open, output, run: () => ({ status: 'ok', tags: [1] }) });
// @ts-expect-error Nothing is returned.
defineOperation({ ...open, output, run: () => undefined });
// @ts-expect-error The content comes without its data.
defineOperation({ ...open, output, run: () => content([]) });
// @ts-expect-error There is no access rule.
defineOperation({ description: 'For a test.', run: () => null });
// @ts-expect-error The question is not declared.
defineOperation({ ...open, run: (_input, { ask }) => ask.form('confirm', { message: 'Sure?' }) });

// Wherever an operation is expected, the compiler must not work back from that to the schemas (TS2589).
export const annotated: Operation = defineOperation({ ...open, input, output, run: () => ({ status: 'ok' }) });
export const listed: Operation[] = ['a', 'b'].map((name) => defineOperation({ ...open, run: () => name }));
export const app = defineApp({
  name: 'types',
  version: '1',
  modules: [
    defineModule({
      name: 'inline',
      operations: {
        read: defineOperation({ ...open, input, output, run: ({ name }) => ({ status: 'ok', tags: [name] }) }),
      },
    }),
    defineModule({
      name: 'generated',
      operations: Object.fromEntries(
        ['a', 'b'].map((key) => [key, defineOperation({ ...open, input, run: () => key })]),
      ),
    }),
  ],
});
