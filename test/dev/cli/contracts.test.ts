import { defineApp, defineEvent, defineModule, definePrompt, defineResource } from 'gatehouse-mcp';
import { catalogOf } from '../../../src/app.js';
import { changesBetween } from '../../../src/dev/cli/contract-changes.js';
import { contractOf, type ContractName } from '../../../src/dev/cli/contracts.js';
import { appOf, operation } from '../../support/apps.js';

function catalog(shared: object = {}, settings: object = {}) {
  const common = { description: 'For a test.', access: { roles: ['clerk'] }, run: () => 'text', ...shared };
  const module = defineModule({
    name: 't',
    operations: { read: operation({ ...common, rest: 'GET /notes' }) },
    resources: { all: defineResource({ ...common, uri: 'notes://all' }) },
    prompts: { sum: definePrompt(common) },
  });
  return catalogOf(defineApp({ name: 'notes', version: '1', rpc: true, modules: [module], ...settings }));
}

describe.each<[ContractName, string]>([
  ['tools', 'tools > t_read'],
  ['resources', 'resources > t.all'],
  ['prompts', 'prompts > t_sum'],
  ['openrpc', 'methods > t.read'],
  ['openapi', 'paths > /notes > get'],
])('the %s contract', (name, place) => {
  const changes = (shared?: object, settings?: object) => [
    ...changesBetween(contractOf(name, catalog()), contractOf(name, catalog(shared, settings))),
  ];

  test('is the same for another handler', () => {
    expect(changes({ run: () => 'other' })).toEqual([]);
  });

  test('changes with a role, a scope, the base scope or a rate limit', () => {
    expect(changes({ access: 'authenticated' })).toEqual([`${place} > x-access > roles was ["clerk"], and is [].`]);
    expect(changes({ access: { roles: ['clerk'], scopes: ['more'] } })).toContain(
      `${place} > x-access > scopes was [], and is ["more"].`,
    );
    expect(changes({}, { baseScope: 'notes' })).toContainEqual(expect.stringMatching(/was .*mcp:tools.*is .*notes/));
    expect(changes({ rateLimit: { calls: 1, perSeconds: 1 } })).toEqual([`${place} > x-rate-limit is new.`]);
  });
});

test('tools are matched by name, so their order is no change', () => {
  const tools = (operations: Parameters<typeof appOf>[0]) => contractOf('tools', catalogOf(appOf(operations)));
  const input = (type: string) => ({ input: { type: 'object', properties: { id: { type } } } });
  const saved = tools({ a: {}, b: input('string'), c: {} });
  expect([...changesBetween(saved, tools({ c: {}, b: input('string'), a: {} }))]).toEqual([]);
  expect([...changesBetween(saved, tools({ d: {}, b: input('integer'), c: {} }))]).toEqual([
    'tools > t_a is gone.',
    'tools > t_b > inputSchema > properties > id > type was "string", and is "integer".',
    'tools > t_d is new.',
  ]);
});

test("the events contract changes with an event's payload or its access", () => {
  const events = (changed: object) => {
    const payload = { type: 'object', properties: { cents: { type: 'integer' } } } as const;
    const paid = defineEvent({ description: 'Paid.', access: { roles: ['clerk'] }, payload, ...changed });
    const modules = [defineModule({ name: 't', events: { paid } })];
    return contractOf('events', catalogOf(defineApp({ name: 'notes', version: '1', modules })));
  };
  expect([...changesBetween(events({}), events({ payload: { type: 'object' }, access: 'authenticated' }))]).toEqual([
    'events > t.paid > payloadSchema > properties is gone.',
    'events > t.paid > x-access > roles was ["clerk"], and is [].',
  ]);
});

test('the tools contract changes with who may approve', () => {
  const tools = (role: string) =>
    contractOf(
      'tools',
      catalogOf(appOf({ pay: { task: 'optional', asks: { review: { approval: { roles: [role] } } } } })),
    );
  expect([...changesBetween(tools('lead'), tools('clerk'))]).toEqual([
    'tools > t_pay > x-approvers > review was ["lead"], and is ["clerk"].',
  ]);
});
