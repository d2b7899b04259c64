import { defineApp, defineEvent, defineModule, defineResource, type App } from '../../../src/index.js';
import { operation } from '../../support/apps.js';

export const ticked = defineEvent({
  description: 'The counter moved.',
  access: { roles: ['listener'] },
  input: { type: 'object', properties: { every: { type: 'integer', minimum: 1, default: 1 } } },
  payload: {
    type: 'object',
    properties: { n: { type: 'integer' }, note: { type: 'string' } },
    required: ['n'],
    additionalProperties: false,
  },
  matches({ n, note }, { every }) {
    if (note === 'poison') throw new Error('Cannot read it.');
    return n % every === 0;
  },
});

export const other = defineEvent({ description: 'Another.', access: 'authenticated', payload: { type: 'object' } });

const anything = { type: 'object' } as const;
const readable = { description: 'For a test.', access: { roles: ['listener'] }, run: () => 'text' };

/** An app with two events and a resource, and operations that emit what they are given. */
export function eventsApp(settings: Partial<App> = {}, more: Record<string, ReturnType<typeof operation>> = {}): App {
  const module = defineModule({
    name: 't',
    events: { ticked, other },
    resources: {
      note: defineResource({ ...readable, uri: 'test://notes/{id}{?a,b}', subscribe: true }),
      still: defineResource({ ...readable, uri: 'test://still' }),
    },
    operations: {
      tick: operation({ input: anything, rest: 'POST /tick', run: (input, { emit }) => emit(ticked, input) }),
      other: operation({ input: anything, run: (input, { emit }) => emit(other, input) }),
      change: operation({ input: anything, run: ({ uri }, context) => context.resourceChanged(uri) }),
      ...more,
    },
  });
  return defineApp({ name: 'test', version: '1', rpc: true, modules: [module], ...settings });
}

export const secretOf = (letter: string) => `whsec_${Buffer.from(letter.repeat(32)).toString('base64')}`;
