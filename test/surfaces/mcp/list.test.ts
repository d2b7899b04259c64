import { appOf } from '../../support/apps.js';
import { connect, eras, modern } from '../../support/mcp.js';

const schema = { type: 'object', properties: { id: { type: 'string' } } };
const names = (result: any) => result.tools.map(({ name }: any) => name);
const operations = {
  a: {},
  staff: { access: { roles: ['staff'] } },
  b: {},
  scoped: { access: { scopes: ['more'] } },
  hidden: { surfaces: ['rpc'] },
  c: {},
} as const;

describe.each(eras)('on %s', (version) => {
  test('the list hides what roles rule out, and shows what only lacks a scope', async () => {
    const list = async (roles: string[]) =>
      names((await connect(appOf(operations), version, { roles, scopes: [] }).send('tools/list')).result);
    expect(await list([])).toEqual(['t_a', 't_b', 't_scoped', 't_c']);
    expect(await list(['staff'])).toEqual(['t_a', 't_staff', 't_b', 't_scoped', 't_c']);
  });

  test('an operation that is not on MCP is no tool', async () => {
    expect((await connect(appOf(operations), version).call('t_hidden')).error.code).toBe(-32602);
  });

  test.each([
    [1, [['t_a'], ['t_b'], ['t_scoped'], ['t_c']]],
    [
      2,
      [
        ['t_a', 't_b'],
        ['t_scoped', 't_c'],
      ],
    ],
    [3, [['t_a', 't_b', 't_scoped'], ['t_c']]],
    [4, [['t_a', 't_b', 't_scoped', 't_c']]],
  ])('pages of %d, each from a new instance, end with no nextCursor', async (pageSize, expected) => {
    const app = appOf(operations, { limits: { pageSize } });
    const pages: any[] = [];
    do pages.push((await connect(app, version).send('tools/list', { cursor: pages.at(-1)?.nextCursor })).result);
    while ('nextCursor' in pages.at(-1) && pages.length < 9);
    expect(pages.map(names)).toEqual(expected);
  });

  test('a page ends where the next tool would not fit in a response, counted as Lambda counts', async () => {
    const huge = Array.from({ length: 30 }, (_, index) => [`n${index}`, { description: '"€'.repeat(40_000) }] as const);
    const { send } = connect(appOf(Object.fromEntries(huge)), version);
    const first = await send('tools/list');
    const second = await send('tools/list', { cursor: first.result.nextCursor });
    expect([first.result.tools.length, second.result.nextCursor]).toEqual([22, undefined]);
    expect([...names(first.result), ...names(second.result)]).toEqual(huge.map(([key]) => `t_${key}`));
  });

  test('an empty cursor is the first page, and a made-up one is refused', async () => {
    const { send } = connect(appOf(operations), version);
    for (const cursor of ['', null]) expect(names((await send('tools/list', { cursor })).result)).toHaveLength(4);
    for (const cursor of ['x', 0, {}]) expect((await send('tools/list', { cursor })).error.code).toBe(-32602);
  });
});

test.each(['tools/list', 'resources/list', 'resources/templates/list', 'prompts/list'])(
  'a 2026 %s has its type and private cache hints',
  async (method) => {
    const { result } = await connect(appOf(operations, { listCacheSeconds: 60 })).send(method);
    expect(result).toMatchObject({ resultType: 'complete', ttlMs: 60_000, cacheScope: 'private' });
  },
);

test('each revision is told what it knows of a tool', async () => {
  const icons = [{ src: 'https://app.test/read.png' }];
  const annotations = { readOnlyHint: true };
  const app = appOf({ read: { title: 'Read', icons, annotations, input: schema, output: schema } });
  const toolOn = async (version: string) => (await connect(app, version).send('tools/list')).result.tools[0];
  const shared = { name: 't_read', description: 'For a test.', inputSchema: schema };
  const titled = { ...shared, title: 'Read', annotations, outputSchema: schema };
  expect(await toolOn('2025-03-26')).toEqual({ ...shared, annotations: { title: 'Read', ...annotations } });
  expect(await toolOn('2025-06-18')).toEqual(titled);
  expect(await toolOn('2025-11-25')).toEqual({ ...titled, icons });
  expect(await toolOn(modern)).toEqual({ ...titled, icons });
});

test('toolNameTransform renames every tool, and toolName wins over it', async () => {
  const toolNameTransform = (name: string) => name.replace('.', '-').toUpperCase();
  const { send, call } = connect(appOf({ a: {}, b: { toolName: 'bee' } }, { toolNameTransform }));
  expect(names((await send('tools/list')).result)).toEqual(['T-A', 'bee']);
  for (const name of ['T-A', 'bee']) expect((await call(name)).envelope.success).toBe(true);
  expect((await call('t_a')).error.code).toBe(-32602);
});
