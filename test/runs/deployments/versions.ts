import { defineApp, defineModule, type App } from '../../../src/index.js';
import { operation } from '../../support/apps.js';
import { aws, createRig } from '../../support/rig.js';
import type { Era } from '../../support/mcp.js';

/** The input of each payment that was made. */
export const paid: unknown[] = [];
beforeEach(() => void (paid.length = 0));

const pay = (input: unknown, { step }: any) => step('pay', () => (paid.push(input), 'paid'));

/** A task that sleeps, and then pays. */
export const sleeping = {
  task: 'required',
  idempotent: true,
  run: async (input: unknown, context: any) => (await context.sleep(3600), pay(input, context)),
};

/** A task that pays once a lead has approved. */
export const approved = {
  task: 'required',
  idempotent: true,
  asks: { review: { approval: { roles: ['lead'] } } },
  run: async (input: unknown, context: any) => (
    await context.ask.approval('review', { message: 'Pay?' }),
    pay(input, context)
  ),
};

export const schema = (properties: object, more: object = {}) => ({ type: 'object', properties, ...more });

/** One deployment of an app. Each test has people and tenants of its own, which all of its deployments know. */
export function deploy(definitions: Record<string, object>, settings: Partial<App> = {}, module = 't') {
  const operations = Object.fromEntries(Object.entries(definitions).map(([key, one]) => [key, operation(one)]));
  const modules = [defineModule({ name: module, operations })];
  const rig = createRig(defineApp({ name: 'test', version: '1', rpc: true, modules, ...settings }));
  const test = expect.getState().currentTestName!.slice(-200);
  const owner = (org = 'acme', era?: Era) => rig.connect(era, { sub: `owner of ${test}`, org });

  async function staff(method: string, url: string, body?: object, org = 'acme') {
    const claims = { sub: 'lead', org, roles: ['lead'], scope: 'mcp:tools approvals:decide switches:manage' };
    const response = await (await rig.connect(undefined, claims)).request({ method, url, body: JSON.stringify(body) });
    return { status: response.status, ...JSON.parse(response.body || '{}') };
  }

  async function approvalOf(id: string, org?: string) {
    const { items } = await staff('GET', '/_approvals', undefined, org);
    return items.find((item: any) => item.id.startsWith(id));
  }

  /** Plays the round that is next in the queue. */
  const playRound = () => rig.deliver(aws.queued.splice(0));

  return {
    ...{ ...rig, owner, staff, approvalOf, playRound },
    /** Starts a task, and plays it until it waits. */
    async begin(key: string, input?: object, headers?: Record<string, string>) {
      const id = await (await owner()).start(key, input, {}, headers);
      await playRound();
      return id;
    },
    /** Approves a task if it waits for that, and plays it to its end. Gives its data, or its problem. */
    async finish(id: string) {
      const approval = 'asks' in Object.values(definitions)[0]! ? await approvalOf(id) : undefined;
      if (approval) await staff('POST', `/_approvals/${approval.id}`, { action: 'approve' });
      await rig.drain();
      const { data, error } = await (await owner()).ending(id);
      return error ? `${error.code}: ${error.detail}` : data;
    },
  };
}
