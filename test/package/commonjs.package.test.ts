import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { removeScratch, scratch } from '../support/scratch.js';
import { manifest, run, synthesised, tarball } from './shell.js';

const project = join(scratch(), 'shop');

const files = {
  'src/app.ts': `
    import { content, defineApp, defineModule, defineOperation, defineProblem } from 'gatehouse-mcp';
    // cdk init sets "declaration", under which the type of every export must have a name that can be imported.
    export const unsure = defineProblem({ slug: 'unsure', kind: 'conflict', title: 'Unsure', recovery: 'Confirm.' });
    export const receipt = content([{ type: 'text', text: 'Thank you.' }]);
    export const order = defineOperation({
      description: 'Orders, once confirmed.',
      access: { roles: ['buyer'] },
      idempotent: true,
      task: 'required',
      asks: { confirm: { form: { type: 'object', properties: { sure: { type: 'boolean' } }, required: ['sure'] } } },
      input: { type: 'object', properties: { count: { type: 'integer', description: 'How many.' } }, required: ['count'] },
      output: { type: 'object', properties: { count: { type: 'integer' } }, required: ['count'] },
      async run({ count }, context) {
        const answer = await context.ask.form('confirm', { message: 'Sure?' });
        return answer.action === 'accept' ? { count } : unsure('Not confirmed.');
      },
    });
    export const app = defineApp({ name: 'shop', version: '1.0.0', modules: [defineModule({ name: 'shop', operations: { order } })] });`,
  'src/handler.ts': `
    import { lambdaHandler } from 'gatehouse-mcp/lambda';
    import { app } from './app';
    export const handler = lambdaHandler(app);`,
  'lib/shop-stack.ts': `
    import * as cdk from 'aws-cdk-lib/core';
    import { Construct } from 'constructs';
    import { McpService } from 'gatehouse-mcp/cdk';
    import { app } from '../src/app';
    export class ShopStack extends cdk.Stack {
      constructor(scope: Construct, id: string, props?: cdk.StackProps) {
        super(scope, id, props);
        new McpService(this, 'Mcp', { app, entry: 'src/handler.ts' });
      }
    }`,
  'test/shop.test.ts': `
    import { Template } from 'aws-cdk-lib/assertions';
    import { App } from 'aws-cdk-lib/core';
    import { testClient } from 'gatehouse-mcp/testing';
    import { ShopStack } from '../lib/shop-stack';
    import { app } from '../src/app';
    jest.setTimeout(120_000);
    test('the stack', () => Template.fromStack(new ShopStack(new App(), 'Shop')).resourceCountIs('AWS::Lambda::Function', 2));
    test('a task that asks', async () => {
      const buyer = testClient(app).as({ roles: ['buyer'] });
      const answers = { confirm: { action: 'accept', content: { sure: true } } } as const;
      const { count } = await buyer.call('shop.order', { count: 2 }, { answers, idempotencyKey: 'first' });
      expect(count).toBe(2);
      await expect(buyer.call('shop.order', { count: 'two' } as never)).rejects.toMatchObject({ problem: { code: 'VALIDATION_FAILED' } });
    });`,
};

beforeAll(async () => {
  mkdirSync(project);
  const cdk = resolve('node_modules/.bin/cdk');
  await run(project, [cdk, 'init', 'app', '--language', 'typescript', '--generate-only', '--no-notices']);
  mkdirSync(join(project, 'src'));
  for (const [path, text] of Object.entries(files)) writeFileSync(join(project, path), text);
  await run(project, ['npm', 'install', tarball]);
}, 900_000);
afterAll(removeScratch, 900_000);

test('an app from cdk init type-checks and synthesises', async () => {
  expect((await run(project, ['npm', 'run', '-s', 'build'])).stdout).toBe('');
  expect(await synthesised(project, 'ShopStack')).toEqual(
    expect.arrayContaining(['AWS::Lambda::Function', 'AWS::DynamoDB::Table', 'AWS::SQS::Queue']),
  );
}, 300_000);

test('its own jest runs the construct and the test client', async () => {
  expect((await run(project, ['npm', 'test'])).stderr).toMatch(/Tests: +2 passed, 2 total/);
}, 300_000);

test.each(['', '/lambda', '/cdk', '/testing'])(
  'require and import give the same names for gatehouse-mcp%s',
  async (subpath) => {
    const name = JSON.stringify(manifest.name + subpath);
    const script = `import(${name}).then((esm) => console.log(JSON.stringify([esm, require(${name})].map((each) => Object.keys(each).sort()))))`;
    const { stdout, stderr } = await run(project, ['node', '-e', script]);
    const [imported, required] = JSON.parse(stdout);
    expect(imported.length).toBeGreaterThan(0);
    expect([required, stderr]).toEqual([imported, '']);
  },
);
