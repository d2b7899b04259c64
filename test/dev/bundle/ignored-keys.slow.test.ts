import { defineApp, defineModule, defineOperation, definePrompt, defineResource } from 'gatehouse-mcp';
import { build } from '../../../src/dev/bundle/build.js';
import { review } from '../../../src/dev/bundle/checks/review.js';
import { catalogOf } from '../../../src/app.js';
import { app as reference } from '../../../src/service/app.js';
import { entrySource, project } from './project.js';

const open = { description: 'For a test.', access: 'authenticated', run: () => 'text' } as const;
const fields = { type: 'object', properties: { name: { type: 'string' } }, additionalProperties: false };

function warningsOf(kind: string, members: object) {
  const of = (wanted: string) => (kind === wanted ? members : {});
  const module = defineModule({
    name: 'notes',
    operations: { add: defineOperation({ ...open, ...of('operation') }) },
    resources: { all: defineResource({ ...open, uri: 'notes://all', ...of('resource') }) },
    prompts: { sum: definePrompt({ ...open, ...of('prompt') }) },
  });
  return review(catalogOf(defineApp({ name: 'notes', version: '1.0.0', modules: [module] }))).warnings;
}

test.each<[string, object, RegExp]>([
  ['operation', { name: 'add' }, /^The operation notes.add: "name" is ignored, as only prompts have it.*"toolName"/],
  ['prompt', { input: fields, complete: { name: () => [], nmae: () => [] } }, /sum, complete: .*"nmae".*mean "name"/],
  ['resource', { uri: 'notes://{id}', complete: { id: () => [], ids: () => [] } }, /complete: .*"ids".*mean "id"/],
  ['resource', { complete: { id: () => [] } }, /complete: .*"id" is ignored. Remove it/],
  ['operation', { complete: {} }, /"complete" is ignored, as only resources and prompts have it/],
  ['resource', { task: 'optional' }, /^The resource notes.all: "task" is ignored, as only operations/],
  ['prompt', { toolName: 'sum' }, /^The prompt notes.sum: "toolName" is ignored.*Did you mean "name"/],
])('warns of the ignored key in the %s %j', (kind, members, warning) => {
  expect(warningsOf(kind, members)).toEqual([expect.stringMatching(warning)]);
});

test('is quiet about keys that take effect, and about one that has no value', () => {
  const members = { name: undefined, task: 'optional', rest: 'POST /notes', annotations: { title: 'Add' } };
  expect(warningsOf('operation', members)).toEqual([]);
  expect(review(catalogOf(reference)).warnings).toEqual([
    expect.stringMatching(/clients\.update.*email has a list as its type/),
  ]);
});

test('the build goes on, and the bundle holds none of the check', async () => {
  const folder = await project({ 'handler.ts': entrySource({ add: `name: 'add', run: () => null` }) });
  const { warnings, inputs } = await build({ entry: `${folder}/handler.ts`, outdir: `${folder}/out` });
  expect(warnings).toEqual([expect.stringContaining('"name" is ignored')]);
  expect(inputs.filter((input) => /spelling|ignored-keys|leven/.test(input))).toEqual([]);
});
