import fc from 'fast-check';
import type { HttpResponse } from 'gatehouse-mcp';
import { seed } from './effort.js';
import { callOf, endingOf, ways, type Sent, type Way } from './events.js';

/** How many callers there are. */
export const callers = 50;

/** One call. Its number is in its id, its correlation id and its text, so that a stray one shows. */
export interface MixedCall {
  readonly number: number;
  readonly caller: number;
  readonly way: Way;
  readonly key: string;
  /** The problem that it should end in. */
  readonly code: string | undefined;
  readonly sent: Sent;
}

const problems: Record<string, string> = {
  refuse: 'NOT_FOUND',
  fail: 'INTERNAL_ERROR',
  accept: 'VALIDATION_FAILED',
  hang: 'DEADLINE_EXCEEDED',
  late: 'DEADLINE_EXCEEDED',
  lateFail: 'DEADLINE_EXCEEDED',
};

/** A caller's identity. Every other one has the role that `guarded` needs. */
export const claimsOf = (caller: number) => ({
  sub: `person-${caller}`,
  client_id: `client-${caller}`,
  email: `person-${caller}@example.test`,
  roles: [`team ${caller}`, ...(caller % 2 === 0 ? ['keeper'] : [])],
});

/** Seeded calls, of which three in every `period` outlast their deadline. */
export function mixedCalls(count: number, period: number): MixedCall[] {
  const prompt = fc.constantFrom('identify', 'identify', 'dawdle', 'dawdle', 'guarded', 'refuse', 'fail', 'accept');
  const choices = fc.noBias(fc.tuple(fc.nat(callers - 1), fc.constantFrom(...ways), prompt));
  return fc.sample(choices, { seed, numRuns: count }).map(([caller, way, chosen], number) => {
    const key = ['hang', 'late', 'lateFail'][number % period] ?? chosen;
    const input = { text: `call-${number}`, count: key === 'accept' ? 'many' : number % 4, anything: 'argument' };
    const { headers, ...sent } = callOf(way, key, JSON.stringify(input), `call-${number}`);
    const code = key === 'guarded' && caller % 2 === 1 ? 'FORBIDDEN' : problems[key];
    return {
      number,
      caller,
      way,
      key,
      code,
      sent: { ...sent, headers: { ...headers, 'x-correlation-id': `call-${number}` }, claims: claimsOf(caller) },
    };
  });
}

/** Sends each call, with at most `width` under way. */
export async function inParallel(calls: MixedCall[], width: number, send: (call: MixedCall) => Promise<void>) {
  const queue = calls.values();
  const sendAll = async () => {
    for (const call of queue) await send(call);
  };
  await Promise.all(Array.from({ length: width }, sendAll));
}

const strays = (text: string, { number, caller }: MixedCall) =>
  [...text.matchAll(/(call|person|client|team)[- ](\d+)/g)]
    .filter(([, kind, whose]) => Number(whose) !== (kind === 'call' ? number : caller))
    .map(([stray]) => stray);

/** Fails unless a response is the right one for its call, with nothing of another's. */
export function expectAnswer(call: MixedCall, response: HttpResponse): void {
  const { sub: subject, roles } = claimsOf(call.caller);
  const id = `call-${call.number}`;
  expect({
    ...endingOf(call.way, response),
    id: response.headers['x-correlation-id'],
    strays: strays(response.body, call),
    leaked: response.body.includes('private'),
  }).toEqual({
    ...(call.code ? { code: call.code } : { data: { text: id, subject, roles, correlationId: id } }),
    id,
    strays: [],
    leaked: false,
  });
}

/** Reads a function's output as it comes, and compares it at the end with what these calls should have written. */
export function auditOf(calls: MixedCall[]) {
  const faults: string[] = [];
  const lines = calls.map(() => 0);
  const counted: Record<string, number> = {};
  const add = (totals: Record<string, number>, name: string) => (totals[name] = (totals[name] ?? 0) + 1);

  function isSound(line: string): boolean {
    const entry = JSON.parse(line);
    if (/person-|argument|eyJ/.test(line)) return false;
    if (entry._aws) {
      if (entry['mcp.tools.call.count']) add(counted, `${entry.tool_name} ${entry.success}`);
      return !/(call|client|team)[- ]\d/.test(line);
    }
    const call = calls[Number(entry.correlation_id?.slice('call-'.length))];
    if (!call || entry.operation !== `stress.${call.key}` || strays(line, call).length > 0) return false;
    if (entry.message !== 'call') return true;
    lines[call.number]!++;
    return entry.client_id === `client-${call.caller}` && entry.outcome === (call.code ? 'failed' : 'ok');
  }

  return {
    hear(line: string) {
      if (!(line.startsWith('{') && isSound(line)) && faults.length < 5) faults.push(line);
    },
    expectSound() {
      const expected = {};
      for (const { key, code } of calls) add(expected, `stress_${key} ${!code}`);
      expect({ faults, lines: [...new Set(lines)], counted }).toEqual({ faults: [], lines: [1], counted: expected });
    },
  };
}
