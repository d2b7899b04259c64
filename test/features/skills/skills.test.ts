import { createHash } from 'node:crypto';
import { symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { catalogOf } from '../../../src/app.js';
import { defineApp, defineModule, defineResource, type App, type Module } from '../../../src/index.js';
import { readSkills } from '../../../src/features/skills/read-skills.js';
import { testClient, type TestClientOptions, type TestIdentity } from '../../../src/dev/testing/index.js';
import { project } from '../../dev/bundle/project.js';
import { revisions, mcpClient, type Revision } from '../../support/mcp.js';
import { appOf, operation } from '../../support/apps.js';

const manifest = (lines = '', name = 'letters') =>
  `---\nname: ${name}\ndescription: Writes letters.\n${lines}---\nBody\n`;
const uri = 'skill://letters/SKILL.md';

const appWith = (modules: Module[], settings: Partial<App> = {}) =>
  defineApp({ name: 'test', version: '1', modules, ...settings });
const clientOf = (app: App, identity?: TestIdentity, options?: TestClientOptions, revision: Revision = '2026-07-28') =>
  mcpClient(testClient(app, options).as(identity), revision);

let skills: string[];
beforeAll(async () => {
  const root = await project({
    'letters/SKILL.md': manifest('metadata:\n  since: "2026"\n').replaceAll('\n', '\r\n'),
    'letters/forms/très poli #1.txt': '\ufeffBonjour 😀',
    'letters/forms/a+b.txt': '',
    'letters/.env': 'KEY=private',
  });
  writeFileSync(join(root, 'letters/logo.png'), Buffer.from([0x89, 0xff, 0x00]));
  skills = [join(root, 'letters')];
});

test.each(revisions)('on %s, every listed file is served with its size and digest', async (revision) => {
  const client = clientOf(appWith([{ name: 'm', skills }]), {}, {}, revision);
  expect((await client.open()).result.capabilities).toMatchObject({
    resources: {},
    extensions: { 'io.modelcontextprotocol/skills': { directoryRead: true } },
  });
  const [skill] = (await client.send('skills/list')).result.skills;
  expect(skill.frontmatter).toEqual({ name: 'letters', description: 'Writes letters.', metadata: { since: '2026' } });
  expect((await client.send('skills/get', { uri })).result.skill).toEqual(skill);
  expect(skill.resources.map((file: any) => file.uri.replace('skill://letters/', ''))).toEqual([
    'SKILL.md',
    'forms/a%2Bb.txt',
    'forms/tr%C3%A8s%20poli%20%231.txt',
    'logo.png',
  ]);
  for (const file of skill.resources) {
    const [{ text, blob }] = (await client.send('resources/read', { uri: file.uri })).result.contents;
    const bytes = blob === undefined ? Buffer.from(text) : Buffer.from(blob, 'base64');
    expect(file).toMatchObject({
      size: bytes.length,
      digest: `sha256:${createHash('sha256').update(bytes).digest('hex')}`,
    });
  }
  expect((await client.send('resources/read', { uri: 'skill://letters/forms/a+b.txt' })).result.contents).toHaveLength(
    1,
  );
});

test('a SKILL.md with a byte order mark, and spaces after ---, is served without the mark', async () => {
  const text = manifest().replaceAll('---\n', '--- \r\n');
  const root = await project({ 'letters/SKILL.md': `\ufeff${text}` });
  const { send } = clientOf(appWith([{ name: 'm', skills: [join(root, 'letters')] }]));
  expect((await send('resources/read', { uri })).result.contents[0].text).toBe(text);
  expect((await send('skills/get', { uri })).result.skill.resources).toEqual([
    { uri, size: text.length, digest: `sha256:${createHash('sha256').update(text).digest('hex')}` },
  ]);
});

test("a listed URI gives its own file, though it is another file's name", async () => {
  const root = await project({
    'letters/SKILL.md': manifest(),
    'letters/é.md': 'listed',
    'letters/%C3%A9.md': 'other',
  });
  const { send } = clientOf(appWith([{ name: 'm', skills: [join(root, 'letters')] }]));
  expect((await send('resources/read', { uri: 'skill://letters/%C3%A9.md' })).result.contents[0].text).toBe('listed');
});

test('a folder lists only what is directly in it', async () => {
  const { send } = clientOf(appWith([{ name: 'm', skills }]));
  expect((await send('resources/directory/read', { uri: 'skill://letters' })).result.resources).toMatchObject([
    { uri, name: 'letters', mimeType: 'text/markdown' },
    { uri: 'skill://letters/forms', name: 'forms', mimeType: 'inode/directory' },
    { uri: 'skill://letters/logo.png', mimeType: 'image/png', size: 3 },
  ]);
  const { resources } = (await send('resources/directory/read', { uri: 'skill://letters/forms' })).result;
  expect(resources.map(({ name }: any) => name)).toEqual(['a+b.txt', 'très poli #1.txt']);
});

test.each([
  ['skills/get', 'skill://letters/logo.png', /no skill/],
  ['skills/get', 'skill://letter/SKILL.md', /no skill/],
  ['skills/get', undefined, /needs params.uri/],
  ['resources/directory/read', uri, /no directory/],
  ['resources/directory/read', 'skill://letters/form', /no directory/],
  ['resources/read', 'skill://letters/.env', /no resource/],
  ['resources/read', 'skill://letters/forms/../SKILL.md', /no resource/],
  ['resources/read', 'skill://letters/%', /no resource/],
])('%s of %s is invalid', async (method, uri, message) => {
  const { error } = await clientOf(appWith([{ name: 'm', skills }])).send(method, { uri });
  expect(error).toMatchObject({ code: -32602, message: expect.stringMatching(message) });
});

describe('who is served a skill', () => {
  const reaches = async (...given: Parameters<typeof clientOf>) => {
    const { send } = clientOf(...given);
    const listed = (await send('skills/list')).result?.skills.length === 1;
    expect((await send('resources/read', { uri })).result !== undefined).toBe(listed);
    return listed;
  };

  it('is whoever may use any definition of its module', async () => {
    const operations = { a: operation({ access: { roles: ['a'] } }), b: operation({ access: { roles: ['b'] } }) };
    const app = appWith([
      defineModule({ name: 'm', operations, skills }),
      { name: 'open', operations: { c: operation() } },
    ]);
    expect([await reaches(app, { roles: ['a'] }), await reaches(app, { roles: ['b'] }), await reaches(app)]).toEqual([
      true,
      true,
      false,
    ]);
  });

  it('is nobody if its module is disabled', async () => {
    expect(await reaches(appWith([{ name: 'm', skills }]), {}, { deployment: { modules: { m: false } } })).toBe(false);
  });

  it('is up to the policy, in a module that has only skills', async () => {
    const app = appWith([{ name: 'm', skills }], {
      policy: (caller) => (target) => target.name === 'skill:m.letters' && caller.subject === 'paying',
    });
    expect([await reaches(app, { sub: 'paying' }), await reaches(app, { sub: 'other' })]).toEqual([true, false]);
  });
});

test('an app without skills declares none, and has none of the methods', async () => {
  const client = clientOf(appOf({}));
  expect((await client.open()).result.capabilities.extensions).toBeUndefined();
  for (const method of ['skills/list', 'skills/get', 'resources/directory/read'])
    expect(await client.send(method, { uri })).toMatchObject({ status: 404, error: { code: -32601 } });
});

describe('the check of a skill', () => {
  const check =
    (root: string, ...modules: Partial<Module>[]) =>
    () =>
      readSkills(catalogOf(appWith(modules.map((one, at) => ({ name: `m${at}`, skills: ['letters'], ...one })))), root);

  it('takes a # in quotes, in a word or in a block, and a comment beside another value', async () => {
    const text =
      '---\nname: letters # as its folder\ndescription: "Posts to #general."\n# Who may.\ncompatibility: Needs C#\nlicense: >\n  See #4\n---\n';
    expect(check(await project({ 'letters/SKILL.md': text }), {})).not.toThrow();
  });

  it.each([
    ['Body', /must start with YAML/],
    [manifest('compatibility: Needs: a shell\n'), /not YAML: .* at line 4[^]*in quotes/],
    [manifest('a: [\n'), /is not YAML/],
    [manifest('', 'Letters'), /lower-case/],
    [manifest('', 'let--ters'), /single inner hyphens/],
    [manifest('', 'mail'), /must be its folder's too/],
    ['---\nname: letters\n---\n', /needs a description/],
    [manifest().replace('Writes', 'x'.repeat(1024)), /1,024 characters/],
    [manifest('metadata:\n  version: 1.0\n'), /metadata.version must be a string/],
    [manifest('metadata:\n  io.modelcontextprotocol/x: y\n'), /MCP reserves/],
    [
      '---\nname: letters\ndescription: Posts to #general. Use it when asked.\n---\n',
      /description would be cut at "#general.*in quotes/,
    ],
    ['---\nname: letters\ndescription: Gives the # of letters.\n---\n', /description would be cut at "# of letters/],
    ['---\nname: letters\ndescription: Posts to\n  #general when asked.\n---\n', /description would be cut/],
    ['---\nname: letters\ndescription: #general gets it.\n---\n', /description would be cut/],
    [manifest('metadata:\n  channel: Posts to #general\n'), /channel would be cut/],
    [manifest('limit: .inf\n'), /JSON cannot hold/],
  ])('refuses SKILL.md number %#', async (text, message) => {
    const run = check(await project({ 'letters/SKILL.md': text }), {});
    expect(run).toThrow(/^The skill letters of the module m0: /);
    expect(run).toThrow(message);
  });

  it('refuses a missing folder, a name or URI that is taken, and a folder that is not in a list', async () => {
    const root = await project({ 'letters/SKILL.md': manifest() });
    const all = defineResource({ uri: 'skill://{+path}', description: 'All.', access: 'authenticated', run: () => '' });
    expect(check(root, { skills: ['leters'] })).toThrow(/there is no .*leters.SKILL.md/);
    expect(check(root, {}, {})).toThrow(/m0 already has a skill of that name/);
    expect(check(root, { resources: { all } })).toThrow(/the resource m0.all has its URI/);
    expect(check(root, { skills: 'letters' as never })).toThrow(/skills is "letters". Give a list/);
  });

  it('refuses a link, a file that no response holds, and too much in all', async () => {
    const root = await project({ 'letters/SKILL.md': manifest(), 'letters/large': 'x'.repeat(6.3e6) });
    expect(check(root, {})).toThrow(/large does not fit in a response/);
    truncateSync(join(root, 'letters/large'), 17e6);
    expect(check(root, {})).toThrow(/Keep to 512 files and 16 MiB/);
    symlinkSync(join(root, 'letters/SKILL.md'), join(root, 'letters/link.md'));
    expect(check(root, {})).toThrow(/link.md is a link/);
  });
});
