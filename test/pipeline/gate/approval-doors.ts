import { aws } from '../../support/rig.js';
import { signedInBrowser } from '../../support/signed-in-browser.js';
import { needs } from './app.js';
import type { Door } from './doors.js';

type Scene = Parameters<Door['knock']>[0];

/** A third person's task that waits for approval, so that the visitor is a second person whatever their subject. */
async function waiting({ rig, watch }: Scene) {
  const claims = { org: 'acme', roles: needs.roles, scope: 'mcp:tools payroll:run approvals:decide' };
  const [asker, lead] = [await rig.connect(undefined, claims), await rig.connect(undefined, claims)];
  const task = await asker.start('approved');
  await rig.deliver(aws.queued.splice(0));
  // The inbox still holds the approvals of earlier cells.
  const start = [task, '0'.repeat(32), '0'.repeat(32)].join('.');
  const list = async () => JSON.parse((await lead.request({ method: 'GET', url: `/_approvals?after=${start}` })).body);
  const { id } = (await list()).items[0];
  await watch(task);
  return { id: id as string, start, isDecided: async () => (await list()).items.length === 0 };
}

const browserOf = ({ rig, visitor, visitorClaims }: Scene) => signedInBrowser(rig.runtime, visitor, visitorClaims);

const shared = { era: '2026-07-28', belongsTo: 'tenant' } as const;
const route = { ...shared, withoutScope: 'refused quietly', isStaffRoute: true } as const;
// A page's token is never an agent's, so it needs no scope but the base scope.
const page = { ...shared, withoutScope: 'shown', skipsMiddleware: true } as const;

/** The ways to see or decide an approval. */
export const approvalDoors: Door[] = [
  {
    ...{ ...route, name: 'GET /_approvals', isList: true },
    async knock(scene) {
      const { id, start } = await waiting(scene);
      const reply = await scene.visitor.request({ method: 'GET', url: `/_approvals?after=${start}` });
      return { reply, passed: reply.body.includes(id) };
    },
  },
  {
    ...{ ...route, name: 'POST /_approvals/{id}' },
    async knock(scene) {
      const { id, isDecided } = await waiting(scene);
      const body = '{"action":"approve"}';
      const reply = await scene.visitor.request({ method: 'POST', url: `/_approvals/${id}`, body });
      await scene.lift();
      return { reply, passed: await isDecided() };
    },
  },
  {
    ...{ ...page, name: 'inbox page', isList: true },
    async knock(scene) {
      const [browser, { id, start }] = [await browserOf(scene), await waiting(scene)];
      const reply = await browser.get(`/_ask/approvals?from=${start}`);
      return { reply, passed: reply.body.includes(id) };
    },
  },
  {
    ...{ ...page, name: "an approval's page" },
    async knock(scene) {
      const [browser, { id }] = [await browserOf(scene), await waiting(scene)];
      const reply = await browser.get(`/_ask/approvals.${id}`);
      return { reply, passed: reply.body.includes('Go ahead?') };
    },
  },
  {
    ...{ ...page, name: "a post to an approval's page" },
    async knock(scene) {
      const [browser, { id, isDecided }] = [await browserOf(scene), await waiting(scene)];
      const reply = await browser.post(`/_ask/approvals.${id}`, { action: 'approve' });
      await scene.lift();
      return { reply, passed: await isDecided() };
    },
  },
];
