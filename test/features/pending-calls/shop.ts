import type { App } from '../../../src/index.js';
import { createRig } from '../../support/rig.js';
import { envelopeOf, type Era, type Revision } from '../../support/mcp.js';
import { appOf } from '../../support/apps.js';

const input = {
  type: 'object',
  properties: { order: { type: 'string' }, express: { type: 'boolean', default: false } },
  additionalProperties: false,
};

export const output = { type: 'object', properties: { shipped: { type: 'integer' } }, required: ['shipped'] };

export const sure = { form: { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] } };

let people = 0;

/** An app whose task `ship` charges, sleeps for 70 s and ships. `ship` changes it, and `others` are further tools. */
export function createShop(ship: object = {}, settings: Partial<App> = {}, others = {}, hasPage = true) {
  const done: string[] = [];
  async function run(_input: unknown, { step, sleep }: any) {
    await step('charge', () => done.push('charge'));
    await sleep(70);
    return { shipped: await step('ship', () => done.push('ship')) };
  }
  const app = appOf({ ship: { task: 'optional', input, output, run, ...ship }, ...others }, settings);
  const rig = createRig(app, {}, hasPage ? { issuer: 'https://issuer.test', pageClientId: 'page' } : {});
  const sub = `shopper-${++people}`;

  /** A client without tasks. */
  async function agent(revision: Revision = '2026-07-28', declared: object = {}, claims: object = {}) {
    const client = await rig.connect(revision as Era, { sub, ...claims }, declared);
    const call = (name: string, given: object = {}, more?: object) =>
      client.send('tools/call', { name, arguments: given, ...more });
    const ship = (given: object = { order: 'A' }, more?: object) => call('t_ship', given, more);
    /** `notifications/cancelled` for the request that every call of this client is. */
    const cancel = (reason?: string) => client.notify('notifications/cancelled', { requestId: 1, reason });
    return { ...client, call, ship, cancel };
  }

  return { ...rig, app, done, sub, agent };
}

export const dataOf = (reply: { result: any }) => envelopeOf(reply).data;
