import fc from 'fast-check';
import type { Services } from '../../../src/core/ports.js';
import { accept } from '../../support/questions.js';
import { appOf } from '../../support/apps.js';
import { memoryTable } from '../../support/memory-table.js';
import { createRig, skip, type Message } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';
import { interpret, programs, uninterrupted, type Arrival, type Leaf, type Program } from './programs.js';

const schedules = Number(process.env.GATEHOUSE_SCHEDULES ?? 300);
const form = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] };
const limits = {
  leaseSeconds: 60,
  runAttempts: 1000,
  runRounds: 1000,
  runSeconds: 1e6,
  queueSeconds: 1e7,
  graceSeconds: 0.001,
};
const met = { rounds: 0, crashes: 0, handOvers: 0, repeatedMessages: 0, answersMidRound: 0, delayedMessages: 0 };

/** A program as a handler, on a table and a queue that die where the dice say. */
async function deploy(program: Program, dice: Iterator<number>, asTask: boolean) {
  const roll = (sides: number) => dice.next().value % sides;
  const queue: Message[] = [];
  /** What the handler was given in each round, in order. */
  const rounds: Arrival[][] = [];
  const state = { dead: false, crashesLeft: 6, sent: 0, midRound: async () => {} };
  const faults: string[] = [];

  function mayDie() {
    if (!state.dead && state.crashesLeft > 0 && roll(14) === 0) {
      Object.assign(state, { dead: true, crashesLeft: state.crashesLeft - 1 });
      met.crashes++;
    }
    if (state.dead) throw new Error('The process is dead.');
  }
  async function write<T>(act: () => T | Promise<T>): Promise<T> {
    mayDie();
    const result = await act();
    mayDie();
    return result;
  }
  const table = memoryTable();
  const services: Services = {
    table: async () => ({ ...table, put: (...given) => write(() => table.put(...given)) }),
    queue: async () => ({
      hold: async () => undefined,
      send: (body, delay = 0) =>
        write(() => {
          if (delay > 0) met.delayedMessages++;
          queue.push({
            messageId: `${++state.sent}`,
            body,
            visibleAt: Date.now() + Math.min(Math.ceil(delay), 900) * 1000,
          });
        }),
    }),
  };

  let executions = 0;
  async function work({ throws, large }: Leaf & { kind: 'step' }, path: string) {
    if (rounds.some((round) => round.some(([given]) => given === path))) faults.push(`${path} ran again.`);
    const value = `${path} ${++executions}`;
    for (let turns = roll(5); turns > 0; turns--) await new Promise(setImmediate);
    if (asTask && roll(2) === 0) await state.midRound();
    if (asTask && roll(12) === 0) skip(20);
    if (throws) throw Object.assign(new Error('It failed.'), { code: value });
    return { value, filler: 'x'.repeat(large ? 5000 : 0) };
  }

  const firstReached = new Map<string, number>();
  async function perform(context: any, leaf: Leaf, path: string) {
    if (leaf.kind === 'ask') return (await context.ask.form('q', { message: path })).content.path;
    if (leaf.kind === 'step')
      return context
        .step(leaf.name, () => work(leaf, path))
        .then(
          ({ value }: any) => value,
          ({ code }: any) => code,
        );
    const seconds = asTask ? leaf.seconds : Math.min(leaf.seconds, 0.005);
    if (!firstReached.has(path)) firstReached.set(path, Date.now());
    await context.sleep(seconds);
    if (Date.now() < firstReached.get(path)! + seconds * 1000) faults.push(`${path} woke early.`);
    return path;
  }

  const withdraws = roll(2) === 0;
  function run(_input: unknown, context: any) {
    const round: Arrival[] = [];
    rounds.push(round);
    return interpret(
      program,
      async (leaf, path) => {
        const value = await perform(context, leaf, path);
        if (value.split(' ')[0] !== path) faults.push(`${path} got the result of ${value}.`);
        round.push([path, value]);
        return value;
      },
      withdraws ? context.race : undefined,
    );
  }

  const task = asTask ? ({ mode: 'required', pollIntervalMs: 60_000, retentionSeconds: 1e7 } as const) : undefined;
  const rig = createRig(appOf({ work: { task, asks: { q: { form } }, run } }, { limits }), services);
  const client = await rig.connect();

  /** Answers some of the open questions, each with its own message. */
  const answersTo = (requests: object = {}) =>
    Object.fromEntries(
      Object.entries<any>(requests)
        .filter(() => roll(3) > 0)
        .map(([key, { params }]) => [key, accept({ path: params.message })]),
    );

  /** Calls until the call is acknowledged. A call that fails before that has left nothing that its caller could reach. */
  async function start() {
    for (;;) {
      state.dead = false;
      rounds.length = queue.length = 0;
      firstReached.clear();
      const { result } = await client.call('work');
      if (result && !result.isError) return result;
    }
  }

  async function asTaskToItsEnd() {
    const { taskId } = await start();
    const answer = async () => {
      const inputResponses = answersTo((await client.get(taskId))?.inputRequests);
      if (Object.keys(inputResponses).length === 0) return false;
      return Boolean((await client.ask('update', taskId, { inputResponses })).result);
    };
    state.midRound = async () => void ((await answer()) && met.answersMidRound++);
    for (let moves = 0; moves < 500; moves++) {
      state.dead = false;
      const task = await client.get(taskId);
      if (task?.result ?? task?.error) return task;
      if (queue.length === 0 || roll(3) === 0) await answer();
      // An answer whose sender died before it queued the task is made good by the next reader, after a while.
      if (state.dead) skip(1300);
      const message = queue.sort((a, b) => a.visibleAt! - b.visibleAt!).shift();
      if (!message) {
        skip(1300);
        continue;
      }
      state.dead = false;
      skip(Math.max(0, message.visibleAt! - Date.now()) / 1000);
      const short = roll(3) === 0;
      const before = state.sent;
      const failed = (await rig.deliver([message], short ? 28 : 900)).length > 0;
      if (short && state.sent > before && queue.some(({ visibleAt }) => visibleAt! <= Date.now())) met.handOvers++;
      const repeated = !failed && roll(8) === 0;
      if (repeated) met.repeatedMessages++;
      if (failed || repeated) queue.push({ ...message, visibleAt: Date.now() + (failed ? 61_000 : 0) });
    }
    throw new Error('The task never ends.');
  }

  async function asCallToItsEnd() {
    let result = await start();
    for (let moves = 0; moves < 500; moves++) {
      if (!result.requestState) return { result };
      state.dead = false;
      const inputResponses = answersTo(result.inputRequests);
      const next = await client.call('work', {}, { requestState: result.requestState, inputResponses });
      if (state.dead) skip(30);
      else result = next.result;
    }
    throw new Error('The call never ends.');
  }

  return { rounds, faults, finish: asTask ? asTaskToItsEnd : asCallToItsEnd };
}

test(
  `in ${schedules} seeded schedules, an interrupted handler gives what an uninterrupted one could`,
  async () => {
    const asTasks = fc.noBias(fc.nat(3)).map((number) => number > 0);
    await fc.assert(
      fc.asyncProperty(
        fc.noBias(programs),
        fc.infiniteStream(fc.noBias(fc.nat())),
        asTasks,
        async (program, dice, asTask) => {
          const { rounds, faults, finish } = await deploy(program, dice, asTask);
          const { data, error } = envelopeOf(await finish());
          expect([error, faults]).toEqual([null, []]);
          const last = rounds.at(-1)!;
          for (const round of rounds) expect(round.slice(0, last.length)).toEqual(last.slice(0, round.length));
          expect(data).toEqual(await uninterrupted(program, last));
          met.rounds += rounds.length;
        },
      ),
      { seed: 12, numRuns: schedules, endOnFailure: true },
    );
    if (process.env.GATEHOUSE_SCHEDULES) process.stdout.write(`${JSON.stringify(met)}\n`);
    for (const times of Object.values(met)) expect(times).toBeGreaterThan(5);
  },
  schedules * 1000,
);
