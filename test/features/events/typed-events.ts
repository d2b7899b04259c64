// Checked by the compiler only.
import { defineModule, defineOperation } from '../../../src/index.js';
import { ticked } from './app.js';

const tick = defineOperation({
  description: 'Emits.',
  access: 'authenticated',
  async run(_input, { emit }) {
    await emit(ticked, { n: 1 });
    // @ts-expect-error The payload's member has another type.
    await emit(ticked, { n: 'one' });
    // @ts-expect-error The payload lacks a required member.
    await emit(ticked, {});
  },
});

export const typedEvents = defineModule({ name: 't', operations: { tick }, events: { ticked } });
