import { appOf } from '../../support/apps.js';
import { partitionRate } from '../../support/partition-rate.js';
import { aws, createRig } from '../../support/rig.js';

const large = 'x'.repeat(4_000_000);
const definitions = {
  step: { task: 'required', run: async (_input: unknown, { step }: any) => (await step('large', () => large)).length },
  result: { task: 'required', run: () => large },
} as const;

test.each(['step', 'result'])('a worker renews its lease while the chunks of a %s are throttled', async (name) => {
  const { connect, deliver } = createRig(appOf(definitions, { limits: { leaseSeconds: 1 } }));
  const client = await connect('2025-11-25');
  const id = await client.start(name);
  const rate = partitionRate();
  let renewals: number | undefined;
  // No chunk gets through until the lease has been renewed three times since the first was sent.
  aws.table.fault = (request) => {
    const partition: string = request.input.Item?.pk.S ?? '';
    if (partition.startsWith('owner#') && renewals !== undefined) renewals++;
    return partition.startsWith('chunks#') && (renewals ??= 0) < 3 ? 'throttle' : rate(request);
  };
  await deliver(aws.queued.splice(0), 90);
  expect(renewals).toBeGreaterThanOrEqual(3);
  expect((await client.get(id)).status).toBe('completed');
});
