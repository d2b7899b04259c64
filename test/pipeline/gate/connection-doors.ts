import { connectionSettings } from '../../../src/aws/connections.js';
import type { Services } from '../../../src/core/ports.js';
import { client, startProvider } from '../../features/connections/providers.js';
import { signedInBrowser } from '../../support/signed-in-browser.js';
import type { Door } from './doors.js';

type Scene = Parameters<Door['knock']>[0];

const provider = await startProvider('google');
afterAll(() => provider.close());

const environment = {
  GATEHOUSE_CONNECTION_CRM_URL: `${provider.mock.url}/api`,
  GATEHOUSE_CONNECTION_CRM_SECRET: JSON.stringify(client),
};

/** Leads the app's connection to a mock provider. */
export const connected: Services = { connectionSettings: async (name) => connectionSettings(environment, name) };

/** The owner's link, from a call on a surface that cannot ask, and a browser for each of the two. */
async function invited({ rig, owner, visitor, visitorClaims, ownerClaims = visitorClaims }: Scene) {
  const call = () => owner.request({ method: 'POST', url: '/connected', body: '{}' });
  return {
    link: JSON.parse((await call()).body).instance as string,
    isConnected: async () => (await call()).status === 200,
    owners: await signedInBrowser(rig.runtime, owner, ownerClaims),
    visitors: await signedInBrowser(rig.runtime, visitor, visitorClaims),
  };
}

/** The link in the question of the owner's call, with that call's run, and the visitor's browser. */
async function asked({ rig, owner, visitor, visitorClaims }: Scene, tool = 'connected') {
  const { requestState, inputRequests } = (await owner.call(tool)).result;
  return {
    path: new URL(Object.values<any>(inputRequests)[0].params.url).pathname,
    runId: requestState.slice(0, 44) as string,
    visitors: await signedInBrowser(rig.runtime, visitor, visitorClaims),
  };
}

async function granted(scene: Scene) {
  const set = await invited(scene);
  await set.owners.get(await set.owners.setOut(set.link));
  return set;
}

const page = { era: '2026-07-28', belongsTo: 'person', guardsNoDefinition: true } as const;

/** The ways to give, see or remove a consent. */
export const connectionDoors: Door[] = [
  {
    ...{ ...page, name: "the consent page of a problem's link" },
    async knock(scene) {
      const { link, visitors } = await invited(scene);
      await scene.watch();
      const reply = await visitors.get(link);
      return { reply, passed: reply.body.includes('Continue to') };
    },
  },
  {
    ...{ ...page, name: "the consent page of a call's question" },
    async knock(scene) {
      const { path, runId, visitors } = await asked(scene);
      await scene.watch(runId);
      const reply = await visitors.get(path);
      return { reply, passed: reply.body.includes('Continue to') };
    },
  },
  {
    ...{ ...page, name: "declining on the consent page of a call's question" },
    async knock(scene) {
      const { rig, owner, visitorClaims, ownerClaims = visitorClaims } = scene;
      const { path, runId, visitors } = await asked(scene);
      await scene.watch(runId);
      const reply = await visitors.post(path, { decline: '' });
      await scene.lift();
      const owners = await signedInBrowser(rig.runtime, owner, ownerClaims);
      return { reply, passed: (await owners.get(path)).body.includes('You declined') };
    },
  },
  {
    // Unlike a call, a task has stored its caller, so the rules of its operation hold here too.
    ...{ era: page.era, belongsTo: page.belongsTo, name: "the consent page of a task's question" },
    ...{ usesStoredClaims: true, withoutScope: 'refused quietly', admitsVisitor: true },
    async knock(scene) {
      const { path, runId, visitors } = await asked(scene, 'connectedJob');
      await scene.watch(runId);
      const reply = await visitors.get(path);
      return { reply, passed: reply.body.includes('Continue to') };
    },
  },
  {
    ...{ ...page, name: 'the way back from a provider' },
    async knock(scene) {
      const { link, owners, visitors, isConnected } = await invited(scene);
      const back = await owners.setOut(link);
      await scene.watch();
      const reply = await visitors.get(back);
      await scene.lift();
      return { reply, passed: await isConnected() };
    },
  },
  {
    ...{ ...page, name: 'GET /_connections' },
    async knock(scene) {
      const { visitors } = await granted(scene);
      await scene.watch();
      const reply = await visitors.get('/_connections');
      return { reply, passed: reply.body.includes('Remove crm') };
    },
  },
  {
    ...{ ...page, name: 'POST /_connections' },
    async knock(scene) {
      const { owners, visitors, isConnected } = await granted(scene);
      const remove = /name="remove" value="([^"]+)"/.exec((await owners.get('/_connections')).body)![1]!;
      await scene.watch();
      const reply = await visitors.post('/_connections', { remove });
      await scene.lift();
      return { reply, passed: !(await isConnected()) };
    },
  },
];
