import { createTable } from '../../../src/aws/dynamodb.js';
import type { Item, Services } from '../../../src/core/ports.js';
import { appOf } from '../../support/apps.js';
import { aws, createRig, skip, type Message } from '../../support/rig.js';
import { envelopeOf } from '../../support/mcp.js';

/** A process that stops before and after each write, and inside each step, until it is told to go on. */
interface Actor {
  readonly deadline: number;
  /** Where it has stopped. */
  at: string;
  dead: boolean;
  goOn: () => void;
  halted: () => void;
}

const steps = ['first', 'large', 'last'];

/** One task, on the real table adapter, whose workers and canceller move one at a time in the order that a test chooses. */
export async function startSchedule() {
  const actors: Actor[] = [];
  const queue: Message[] = [];
  const chunks = new Map<string, string>();
  const recorded = new Map<string, number>();
  const seen = { ranAgain: [] as string[], ends: new Set<string>(), runs: 0, sent: 0, cancelled: false };
  let current: Actor | undefined;

  async function stop(at: string) {
    const actor = current;
    if (actor && !actor.dead) await new Promise<void>((goOn) => Object.assign(actor, { at, goOn }).halted());
    if (actor?.dead) throw new Error('The process is dead.');
  }

  async function write<T>(name: string, act: () => Promise<T>) {
    await stop(`before ${name}`);
    const result = await act();
    await stop(`after ${name}`);
    return result;
  }

  function witness({ sort, data, flagged }: Item) {
    if (!sort.startsWith('run#')) return void chunks.set(sort, data as string);
    const { journal, end } = data as any;
    const segment = journal.segment ? JSON.parse(chunks.get(`${journal.segment.id}#0`)!).tail : [];
    for (const { key, step } of [...segment, ...journal.tail]) recorded.set(key.split('#')[2], step.value.run);
    if (end || flagged || seen.ends.size > 0) seen.ends.add(end?.as ?? (flagged ? 'cancelled' : 'working'));
  }

  const services: Services = {
    async table(signal) {
      const table = createTable(aws.direct, signal);
      return {
        ...table,
        put: (item, expected) => write('put', async () => (await table.put(item, expected)) && (witness(item), true)),
        flag: (key) => write('flag', () => table.flag(key).then((item) => (witness(item!), item))),
      };
    },
    queue: async () => ({
      send: (body) => write('send', async () => void queue.push({ messageId: `message-${++seen.sent}`, body })),
      hold: async () => undefined,
    }),
  };

  const work = async (name: string) => {
    if (recorded.has(name)) seen.ranAgain.push(name);
    const run = ++seen.runs;
    await stop('in a step');
    return { run, filler: 'x'.repeat(name === 'large' ? 5000 : 0) };
  };
  const app = appOf(
    {
      work: {
        // No heartbeat comes between the moves.
        task: { mode: 'required', pollIntervalMs: 60_000 },
        async run(_input, context) {
          const runs: Record<string, number> = {};
          for (const name of steps) runs[name] = (await context.step(name, () => work(name))).run;
          return runs;
        },
      },
    },
    { limits: { leaseSeconds: 60, runAttempts: 1000, queueSeconds: 86_400 } },
  );
  const rig = createRig(app, services);
  const client = await rig.connect();
  const taskId = await client.start('work');

  async function move(actor: Actor) {
    current = actor;
    await new Promise<void>((halted) => Object.assign(actor, { halted }).goOn());
    current = undefined;
  }

  async function spawn(seconds: number, life: () => Promise<unknown>) {
    const end = () => (actors.splice(actors.indexOf(actor), 1), actor.halted());
    const goOn = () => void life().then(end, end);
    const actor: Actor = { deadline: Date.now() + seconds * 1000, at: '', dead: false, goOn, halted: () => undefined };
    actors.push(actor);
    await move(actor);
    return actor;
  }

  const kill = (actor: Actor) => move(Object.assign(actor, { dead: true }));

  /** Any delivery's acknowledgement deletes the message, which is the worst that SQS does. */
  const deliver = (message: Message, seconds = 900) =>
    spawn(seconds, async () => {
      if ((await rig.deliver([message], seconds)).length > 0) return;
      await stop('before acknowledging');
      if (queue.includes(message)) queue.splice(queue.indexOf(message), 1);
    });

  async function finish(actor: Actor) {
    while (actors.includes(actor)) await move(actor);
  }

  async function wait(seconds: number) {
    const timedOut = actors.filter(({ deadline }) => deadline < Date.now() + (seconds + 15) * 1000);
    for (const actor of timedOut) await kill(actor);
    skip(seconds);
  }

  async function drain() {
    for (let left = 50; queue.length > 0; left--) {
      if (left === 0) throw new Error('The queue never empties.');
      await wait(61);
      for (const message of [...queue]) await finish(await deliver(message));
    }
  }

  function cancel() {
    seen.cancelled = true;
    return spawn(28, () => client.ask('cancel', taskId));
  }

  /** Kills whoever is left, lets the queue alone finish the work, and checks each guarantee. Gives the task's status. */
  async function settle() {
    for (const actor of [...actors]) await kill(actor);
    await drain();
    expect([seen.ranAgain, seen.ends.size]).toEqual([[], 1]);
    const task = await client.get(taskId);
    expect(task.status).toBe(seen.cancelled && seen.ends.has('cancelled') ? 'cancelled' : 'completed');
    if (task.status === 'completed') expect(envelopeOf(task).data).toEqual(Object.fromEntries(recorded));
    return task.status as string;
  }

  return { actors, queue, seen, move, kill, deliver, finish, wait, drain, cancel, settle };
}

export type Schedule = Awaited<ReturnType<typeof startSchedule>>;
