import { join } from 'node:path';
import { build } from '../../../src/dev/bundle/build.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { entrySource, packageFiles, project } from './project.js';

const errorModule = `export class NotFoundError extends Error {
  constructor() { super('Gone.'); this.name = new.target.name; }
  static create() { return new NotFoundError(); }
}`;

let call: (name: string, ...inputs: string[]) => Promise<any[]>;

beforeAll(async () => {
  const folder = await project({
    'orders.ts': `${errorModule} export class Row {}`,
    'users.ts': `${errorModule} export const Row = class {};`,
    ...packageFiles('store', { 'index.js': errorModule }),
    'handler.ts': entrySource(
      {
        names: `run: () => ({
          errors: [orders, users, store].map((one) => one.NotFoundError.create().name),
          rows: [orders.Row.name, users.Row.name],
        })`,
        fixed: `run: () => ({ taken: true }), input: JSON.parse(\`{ "type": "object", "properties": {
          "one": { "const": { "__proto__": { "a": 1 } } }, "any": { "enum": [{ "b": 1, "__proto__": 2 }] } } }\`)`,
      },
      `import * as orders from './orders.js'; import * as users from './users.js'; import * as store from 'store';`,
    ),
  });
  const { file } = await build({ entry: join(folder, 'handler.ts'), outdir: join(folder, 'out') });
  call = async (name, ...inputs) => {
    const events = inputs.map((input) => mcpEvent('tools/call', { name, arguments: JSON.parse(input) }));
    const { answers } = await runInstance({ file, events, environment: { POWERTOOLS_TRACE_ENABLED: 'false' } });
    return answers.map(({ body }) => JSON.parse(JSON.parse(body).result.content[0].text));
  };
});

test('classes of one name in several modules keep it in the bundle', async () => {
  const [{ data }] = await call('notes_names', '{}');
  expect(data).toEqual({ errors: Array(3).fill('NotFoundError'), rows: ['Row', 'Row'] });
});

test('a const or an enum with the key __proto__ takes that value, and no other', async () => {
  const right = ['{"one":{"__proto__":{"a":1}}}', '{"any":{"b":1,"__proto__":2}}'];
  const answers = await call('notes_fixed', ...right, '{"one":{}}', '{"any":{"b":1}}');
  expect(answers.map(({ success }) => success)).toEqual([true, true, false, false]);
});
