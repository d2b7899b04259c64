import { defineApp, defineModule, type App } from '../../../src/index.js';
import { operation } from '../../support/apps.js';
import { createRig } from '../../support/rig.js';
import type { Era } from '../../support/mcp.js';

const input = {
  type: 'object',
  properties: { cents: { type: 'integer' }, currency: { type: 'string', default: 'EUR' }, note: { type: 'string' } },
};

export const review = { review: { approval: { roles: ['lead'] } } };

let tenants = 0;

/** A tenant of its own in an app whose task `refund` pays once a lead has approved. `refund` changes that operation. */
export function createDesk(refund: object = {}, settings: Partial<App> = {}, org = `tenant-${++tenants}`) {
  const links: string[] = [];
  const paid: unknown[] = [];
  const operations = {
    refund: operation({
      task: 'optional',
      rest: 'POST /refunds',
      input,
      asks: review,
      async run(given: any, { ask, step }: any) {
        const notify = (link: string) => links.push(link);
        const verdict = await ask.approval('review', { message: `Refund ${given.cents}?`, notify });
        if (verdict.action === 'approve') await step('pay', () => paid.push(given));
        return verdict;
      },
      ...refund,
    }),
  };
  const modules = [defineModule({ name: 't', operations })];
  const rig = createRig(defineApp({ name: 'test', version: '1', rpc: true, tenant: 'org', modules, ...settings }));
  const clerk = (era?: Era, declared?: object) => rig.connect(era, { sub: 'clerk', org, roles: ['lead'] }, declared);

  async function lead(claims: object = {}) {
    const { request } = await rig.connect(undefined, {
      ...{ sub: 'lead', org, roles: ['lead'], client_id: 'staff', scope: 'mcp:tools approvals:decide' },
      ...claims,
    });
    const send = async (method: string, url: string, body?: unknown) => {
      const response = await request({ method, url, body: typeof body === 'string' ? body : JSON.stringify(body) });
      return { status: response.status, headers: response.headers, json: JSON.parse(response.body) };
    };
    return {
      send,
      list: async (): Promise<any[]> => (await send('GET', '/_approvals')).json.items,
      decide: (id: string, body: unknown = { action: 'approve' }) => send('POST', `/_approvals/${id}`, body),
    };
  }

  return { ...rig, org, links, paid, clerk, lead };
}
