import { catalogOf } from '../../../src/app.js';
import { risksBetween, storedWorkOf } from '../../../src/dev/cli/runs-in-flight.js';
import { appOf } from '../../support/apps.js';

const properties = { amount: { type: 'integer', maximum: 10 }, kind: { enum: ['a', 'b'] } };
const input = (more: object = {}, root: object = {}) => ({
  input: { type: 'object', properties: { ...properties, ...more }, ...root },
});
const task = { task: 'required', idempotent: true, ...input() };
const approved = { ...task, asks: { review: { approval: { roles: ['lead'] } } } };
const days = { days: { type: 'integer', default: 30 } };

function risks(before: object, after: object) {
  const [saved, current] = [before, after].map((one) => storedWorkOf(catalogOf(appOf(one as any))));
  return [...risksBetween(saved, current)];
}

test.each<[string, object, object]>([
  ['a description', task, input({ amount: { ...properties.amount, description: 'In cents.' } })],
  ['an optional member', approved, input({ note: { type: 'string' } })],
  ['a default, where nothing is approved', task, input(days, { required: ['days'] })],
  ['wider bounds', approved, input({ amount: { type: 'integer', maximum: 20 }, kind: { enum: ['b', 'a', 'c'] } })],
])('no run in flight is failed by %s', (_what, pay, change) => {
  expect(risks({ pay }, { pay: { ...pay, ...change } })).toEqual([]);
});

test.each<[object, object, string]>([
  [task, input({ amount: undefined, cents: {} }), 't.pay: input > properties > amount is gone.'],
  [task, input({}, { required: ['kind'] }), 't.pay: input > required is new.'],
  [task, input({}, { additionalProperties: false }), 't.pay: input > additionalProperties is new.'],
  [task, input({ kind: { enum: ['a'] } }), 't.pay: input > properties > kind > enum was ["a","b"], and is ["a"].'],
  [task, input({ amount: { type: 'integer', maximum: 5 } }), 'amount > maximum was 10, and is 5.'],
  [approved, input(days), 't.pay: input > properties > days is new.'],
  [approved, { asks: undefined }, 't.pay no longer asks the approval "review".'],
  [task, { idempotent: false }, 't.pay is no longer idempotent'],
  [task, { task: undefined }, 't.pay is no longer a task'],
  [{ ...task, formerly: ['t.old'] }, { formerly: [] }, 't.old is no longer in formerly'],
])('a change that would fail one is named (%#)', (pay, change, line) => {
  const after = JSON.parse(JSON.stringify({ ...pay, ...change }));
  expect(risks({ pay }, { pay: after })).toEqual([expect.stringContaining(line)]);
});

test('a new key is named even if the tool keeps its name, until formerly has the old one', () => {
  const settle = { ...task, toolName: 't_pay' };
  expect(risks({ pay: task }, { settle })).toEqual([expect.stringMatching(/^t.pay is gone.*formerly: \['t.pay'\]/)]);
  expect(risks({ pay: task }, { settle: { ...settle, formerly: ['t.pay'] } })).toEqual([]);
});
