import {
  createServer,
  defineApp,
  defineModule,
  defineOperation,
  definePrompt,
  defineResource,
  defineView,
} from 'gatehouse-mcp';
import { testClient } from 'gatehouse-mcp/testing';
import { appOf } from '../support/apps.js';

test('common fields can be spread into an operation, a resource and a prompt', async () => {
  const common = {
    description: 'For a test.',
    access: 'authenticated',
    annotations: { readOnlyHint: true, priority: 1 },
    mimeType: 'text/plain',
    run: () => 'text',
  } as const;
  const notes = defineModule({
    name: 'notes',
    operations: { add: defineOperation({ ...common }) },
    resources: { all: defineResource({ ...common, uri: 'notes://all' }) },
    prompts: { sum: definePrompt({ ...common }) },
  });
  const caller = testClient(defineApp({ name: 'notes', version: '1', modules: [notes] })).as();
  expect(await caller.call('notes.add')).toBe('text');
});

test.each<[object, string]>([
  [{ allowedOrigin: [] }, 'The deployment: it has the unknown key "allowedOrigin". Did you mean "allowedOrigins"?'],
  [{ modules: { t: 'false' } }, 'modules.t is "false". Write true or false.'],
  [{ machineClients: { job: { roles: 'admin' } } }, 'machineClients.job.roles is "admin". Give a list.'],
])('the deployment %j is refused', (settings, message) => {
  const deployment = { origin: 'https://a.test', ...settings };
  expect(() => createServer(appOf({}), deployment)).toThrow(message);
  expect(() => testClient(appOf({}), { deployment })).toThrow(message);
});

test('a mistake in a view is refused when its app is defined', () => {
  const view = defineView({ name: 'card', file: 'card.html', prefersBorder: 'no' as never });
  expect(() => appOf({ show: { view } })).toThrow('The view "card": prefersBorder is "no"');
});
