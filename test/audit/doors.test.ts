import type { AuditRecord } from '../../src/index.js';
import { appWith, needs } from '../pipeline/gate/app.js';
import { doors, type Door } from '../pipeline/gate/doors.js';
import { aws, createRig } from '../support/rig.js';
import { createTrail } from './trail.js';

let people = 0;

/** The records that one knock at a door leaves, and the run behind that door. */
async function knock(door: Door, changes: object) {
  const trail = createTrail();
  const rig = createRig(appWith(needs, { audit: { sink: trail.sink }, tenant: 'org' }));
  const scope = 'mcp:tools payroll:run';
  const claims = { iss: 'https://issuer.test', sub: `audited-${++people}`, org: 'acme', roles: needs.roles, scope };
  const visitorClaims = { ...claims, ...changes };
  // Stored claims can break a rule only if the rule came later.
  const earlier = door.usesStoredClaims ? createRig(appWith('authenticated', { tenant: 'org' })) : undefined;
  const owner = await (earlier ? earlier.connect(door.era, visitorClaims) : rig.connect(door.era, claims));
  const visitor = await rig.connect(door.era, visitorClaims);
  let runId: string | undefined;
  let knocked: AuditRecord[] | undefined;
  const watch = async (id?: string) => void (trail.take(), (runId = id), (knocked = undefined));
  // What follows is the owner's look at what happened.
  const lift = async () => void (knocked ??= trail.take());
  await door.knock({
    // One round only: with `audit`, the queue is not empty until a waiting task has expired.
    rig: { ...rig, drain: async () => (await (earlier ?? rig).deliver(aws.queued.splice(0))).length },
    owner,
    visitor,
    visitorClaims,
    watch,
    lift,
    isTemporary: false,
  });
  await lift();
  const own = door.endsRun ? knocked!.slice(0, 1) : knocked!;
  expect(own.length).toBeGreaterThan(0);
  for (const { actor, metadata } of own) {
    expect(actor).toEqual({ user: { uid: claims.sub }, app_uid: 'a', idp: { uid: claims.iss } });
    expect(metadata.tenant_uid).toBe('acme');
  }
  return { last: own.at(-1)!, runId };
}

// The hosted page's door starts behind the request, and `completeQuestion` is part of another operation's call.
const requests = doors.filter(({ name }) => !/hosted page|completeQuestion/.test(name));

describe.each(requests)('$name', (door) => {
  test('records a caller who passes', async () => {
    const { last, runId } = await knock(door, {});
    const waits = /call (that asks|of a task)/.test(door.name);
    const expected = door.name.includes('repeat') ? 'repeated' : waits ? 'waiting' : 'done';
    expect(last.status_code).toBe(expected);
    if (runId && !door.isList) expect(last.resources).toMatchObject([{ type: 'run', uid: runId }]);
  });

  if (door.isList || door.cancels) return;
  test('records a caller who is refused', async () => {
    expect((await knock(door, { roles: [] })).last).toMatchObject({
      status_code: 'denied',
      status_detail: 'forbidden',
      status_id: 2,
    });
  });
});
