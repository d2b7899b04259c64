import { once } from 'node:events';
import { setImmediate as tick } from 'node:timers/promises';
import { jest } from '@jest/globals';
import type { CallContext } from '../../src/index.js';
import { appOf } from '../support/apps.js';
import { connect, envelopeOf, eras, toolCall } from '../support/mcp.js';
import { skipToNextTimer, stopClock } from '../support/clock.js';

const never = () => new Promise<never>(skipToNextTimer);
const aborted = (signal: AbortSignal) => (skipToNextTimer(), once(signal, 'abort'));
const events: string[] = [];
let kept: CallContext;
let endHandler: (result?: unknown) => void;

const app = appOf({
  ping: {},
  hang: {
    run: (_input, context) => {
      kept = context;
      context.onFinish(() => events.push('released'));
      void aborted(context.signal).then(skipToNextTimer);
      return new Promise((resolve) => (endHandler = resolve));
    },
  },
  lateFailure: {
    run: (_input, { signal }) => aborted(signal).then(() => Promise.reject(new Error('Too late.'))),
  },
  slowCheck: {
    check: (_input, { signal }) => aborted(signal).then(() => undefined),
    run: () => events.push('ran'),
  },
  earlyTimer: {
    check(_input, { signal }) {
      // Node's timers can fire when the date is still a millisecond short.
      jest.setSystemTime(Date.now() - 1);
      return aborted(signal).then(() => undefined);
    },
    run: () => events.push('ran'),
  },
  stuckRelease: { run: (_input, context) => context.onFinish(never) },
});

beforeEach(stopClock);
afterEach(() => jest.useRealTimers());
beforeEach(() => (events.length = 0));

test.each(eras)(
  'on %s a handler that outlives its deadline is aborted, and released only once it has ended',
  async (version) => {
    const { call } = connect(app, version);
    const { status, envelope } = await call('t_hang');
    expect([status, envelope.error.code, envelope.error.status]).toEqual([200, 'DEADLINE_EXCEEDED', 504]);
    expect(envelope.error.detail).toMatch(/limits\.requestSeconds.*outcome is unknown/);
    expect([kept.signal.aborted, events]).toEqual([true, []]);
    expect((await call('t_ping')).envelope.success).toBe(true);
    kept.onFinish(() => events.push('opened late'));
    expect(events).toEqual([]);
    endHandler();
    await tick();
    expect(events).toEqual(['opened late', 'released']);
  },
);

test('a copy of a context, and a proxy that wraps its functions, have its signal', async () => {
  await connect(app).call('t_hang');
  const wrapping = new Proxy(kept, {
    get(target, key, receiver) {
      const member = Reflect.get(target, key, receiver);
      return typeof member === 'function' ? async (...given: unknown[]) => member(...given) : member;
    },
  });
  expect([{ ...kept }, wrapping].map(({ signal }) => signal.aborted)).toEqual([true, true]);
});

test('a handler that fails after its deadline is logged once, as late', async () => {
  const { call, logs } = connect(app);
  await call('t_lateFailure');
  await tick();
  expect(logs).toMatchObject([{ problem: 'deadline-exceeded' }]);
});

test.each(['slowCheck', 'earlyTimer'])(
  'the handler does not begin after a check that used up the time (%s)',
  async (name) => {
    expect((await connect(app).call(`t_${name}`)).envelope.error.code).toBe('DEADLINE_EXCEEDED');
    await tick();
    expect(events).toEqual([]);
  },
);

test('a release that hangs does not cost the result', async () => {
  const { call, logs } = connect(app);
  expect((await call('t_stuckRelease')).envelope.success).toBe(true);
  expect(logs).toContainEqual(expect.objectContaining({ level: 'warn', message: 'release timed out' }));
});

test('a batch shares one deadline, and a call that it did not reach says so', async () => {
  const { json } = await connect(app, '2025-03-26').post([
    toolCall('t_hang', undefined, 't_hang'),
    toolCall('t_ping', undefined, 't_ping'),
  ]);
  expect(envelopeOf(json[1]).error.detail).toContain('It did not run');
});
