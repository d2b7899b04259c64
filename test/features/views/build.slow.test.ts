import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { parse } from 'parse5';
import { build } from '../../../src/dev/bundle/build.js';
import { singlePage } from '../../../src/dev/bundle/views/single-page.js';
import { mcpEvent } from '../../bench/events.js';
import { runInstance } from '../../bench/lambda.js';
import { entrySource, packageFiles, project } from '../../dev/bundle/project.js';

const pageOf = async (files: Record<string, string>) => singlePage(join(await project(files), 'page.html'));
const textsOf = (node: any, tag: string): string[] =>
  node.tagName === tag ? [node.childNodes[0]?.value] : (node.childNodes ?? []).flatMap((one: any) => textsOf(one, tag));

/** The globals that a page's scripts leave, as a browser's parser finds those scripts. */
function globalsOf(html: string): Record<string, unknown> {
  const globals = {};
  for (const script of textsOf(parse(html), 'script')) runInNewContext(script, globals);
  return globals;
}

test('TypeScript, JSX, styles and images are built into the page', async () => {
  const { html, inputs } = await pageOf({
    'page.html': `\uFEFF<!doctype html>\r\n<link rel=stylesheet href="css/a b.css?v=2" media=print>
      <style>@import './css/b.css';</style><img src="dot.svg"><script type="module" src="./main.tsx"></script>`,
    'main.tsx': `import './css/c.css'; const word: string = 'größe'; globalThis.made = <b>{word}</b>;`,
    'css/a b.css': 'a { background: url(../dot.svg) }',
    'css/b.css': 'b { top: 0 }',
    'css/c.css': 'i { top: 0 }',
    'dot.svg': '<svg/>',
    ...packageFiles('react', { 'jsx-runtime.js': 'export const jsx = (tag, props) => [tag, props.children];' }),
  });
  expect(globalsOf(html).made).toEqual(['b', 'größe']);
  expect(textsOf(parse(html), 'style')).toEqual([
    expect.stringContaining('url(data:image/svg'),
    'b{top:0}',
    'i{top:0}',
  ]);
  expect(html).toMatch(/^<!DOCTYPE html><html><head><style media="print">.*<img src="data:image\/svg\+xml;base64,/s);
  expect(inputs.map((file) => file.split('/').at(-1)).sort()).toEqual(
    ['page.html', 'main.tsx', 'a b.css', 'b.css', 'c.css', 'dot.svg', 'jsx-runtime.js'].sort(),
  );
});

test('a classic script keeps its globals, and text that looks like markup does not end a script', async () => {
  const text = '<!-- <script> </script> <SCRIPT> $& $1';
  const { html } = await pageOf({
    'page.html': '<script src="a.js"></script><script>var second = first.length;</script><p>after</p>',
    'a.js': `var first = ${JSON.stringify(text)};`,
  });
  expect(globalsOf(html)).toEqual({ first: text, second: text.length });
  expect(textsOf(parse(html), 'p')).toEqual(['after']);
});

describe('in a strict project of ES modules', () => {
  const files = {
    'package.json': '{ "type": "module" }',
    'tsconfig.json': '{ "compilerOptions": { "strict": true } }',
    'library.js': `(function (root) { root.library = '<!-- <script> </script>'; })(this);`,
    'old.ts': `count = 1 as number; function sort() {}`,
  };
  const globals = { library: '<!-- <script> </script>', count: 1, sort: expect.anything() };

  test('a classic script from a file keeps its globals', async () => {
    const page = '<script src="library.js"></script><script src="old.ts"></script>';
    const { html, inputs } = await pageOf({ ...files, 'page.html': page });
    expect(globalsOf(html)).toEqual(globals);
    expect(inputs.map((file) => file.split('/').at(-1))).toEqual(['page.html', 'library.js', 'old.ts']);
  });

  test('so does a deferred one, and one that imports is bundled', async () => {
    const page = ['library.js', 'old.ts', 'new.js'].map((src) => `<script defer src="${src}"></script>`).join('');
    const more = {
      'new.js': `import word from './word.js'; globalThis.word = word;`,
      'word.js': `export default 'a';`,
    };
    const { html } = await pageOf({ ...files, ...more, 'page.html': page });
    expect(html.match(/<script type="module">/g)).toHaveLength(3);
    const append = ({ text }: { text: string }): unknown => runInNewContext(text, window);
    const window = { document: { createElement: () => ({}), head: { append } } };
    for (const script of textsOf(parse(html), 'script')) runInNewContext(`{${script}}`, window);
    expect(window).toMatchObject({ ...globals, word: 'a' });
  });
});

test('what an import map, a script or a style takes from the network stays there, and is noted', async () => {
  const { html, remote } = await pageOf({
    'page.html': `<script type="importmap">{ "imports": { "h": "https://a.test/h", "kit/": "https://b.test/" } }</script>
      <script type="module">import 'h'; import 'kit/x.js'; import 'https://c.test/x.js';</script>
      <style>@import url(https://d.test/a.css); a { background: url(//e.test/a.png) }</style>`,
  });
  expect(html).toContain('import"h";import"kit/x.js";');
  expect(remote.map(({ host }) => host)).toEqual(['a.test', 'b.test', 'c.test', 'd.test', 'e.test']);
});

test.each([
  ['100%.png', '<img src="100%.png">'],
  ['a.png', '<svg><image href="a.png"/></svg>'],
  ['A.PNG', '<style>a { background: url(A.PNG) }</style>'],
  ['a.eot', '<style>@font-face { src: url(a.eot?#iefix) }</style>'],
])('%s is built into %s', async (name, page) => {
  expect((await pageOf({ 'page.html': page, [name]: 'x' })).html).toMatch(/["(]data:/);
});

test.each(['latin1', 'utf16le'] as const)('a page in %s is refused', async (encoding) => {
  const file = join(await project(), 'page.html');
  await writeFile(file, '<p>größe', encoding);
  await expect(singlePage(file)).rejects.toThrow(/page\.html is not UTF-8/);
});

test.each([
  '<script type="application/json">{ "a": 1 }</script>',
  '<style type="text/tailwindcss">@import "tailwindcss";</style>',
])('%s is left as it is', async (element) => {
  expect((await pageOf({ 'page.html': element })).html).toContain(element);
});

test.each([
  [{ 'page.html': '<script src="/src/main.ts"></script>' }, /names "\/src\/main.ts", but there is no file/],
  [{ 'page.html': '<script src="a.ts"></script>', 'a.ts': `import { a } from './b.js'; a();` }, /type="module"/],
  [{ 'page.html': '<script>var a = <b />;</script>' }, /type="module"/],
  [{ 'page.html': '<p>\n<script type="module">\nconst = 1;</script>' }, /page\.html:3:/],
  [{ 'page.html': `<script type="module">import 'node:fs';</script>` }, /Could not resolve "node:fs"/],
  [{ 'page.html': '<script type="importmap">{,}</script>' }, /the import map in .*page\.html is not JSON/],
  [{ 'page.html': '<img src="http://">' }, /names "http:\/\/", which is no path or URL/],
  [{ 'page.html': '<img src="a.tiff">', 'a.tiff': '' }, /cannot be built in\. These can: \.png/],
])('%j is refused', (files, message) => expect(pageOf(files)).rejects.toThrow(message));

async function projectWith(view: string, files: Record<string, string>, more = '') {
  const preamble = `import { defineView } from 'gatehouse-mcp';
    const view = defineView({ name: 'table', file: 'views/table.html', ${view} });`;
  const entry = entrySource({ show: `view, run: () => 1, ${more}` }, preamble);
  const folder = await project({ 'package.json': '{ "name": "a" }', 'src/handler.ts': entry, ...files });
  return { folder, build: () => build({ entry: join(folder, 'src/handler.ts'), outdir: join(folder, 'out') }) };
}

test('the bundle serves a view at an address that changes with its code', async () => {
  const { folder, build } = await projectWith('', {
    'views/table.html': '<script type="module" src="table.ts"></script>',
    'views/table.ts': `globalThis.word = 'one';`,
  });
  async function served() {
    const { file, inputs, warnings } = await build();
    expect([inputs.includes(join(folder, 'views/table.ts')), warnings]).toEqual([true, []]);
    const ask = async (method: string, params: Record<string, unknown>) =>
      JSON.parse((await runInstance({ file, events: [mcpEvent(method, params)], environment: {} })).answers[0]!.body);
    const uri = (await ask('tools/list', {})).result.tools[0]._meta.ui.resourceUri;
    return { uri, ...globalsOf((await ask('resources/read', { uri })).result.contents[0].text) };
  }
  const first = await served();
  await writeFile(join(folder, 'views/table.ts'), `globalThis.word = 'two';`);
  const second = await served();
  expect([first, second]).toMatchObject([{ word: 'one' }, { word: 'two' }]);
  expect(second.uri).not.toBe(first.uri);
});

test('the build warns of what the view loads and its CSP does not allow', async () => {
  const { build } = await projectWith(`csp: { resourceDomains: ['https://*.allowed.test'] }`, {
    'views/table.html': '<script src="https://cdn.allowed.test/a.js"></script><img src="//other.test/a.png">',
  });
  expect((await build()).warnings).toEqual([
    'The view "table" loads https://other.test/a.png, which a host blocks. Add https://other.test to csp.resourceDomains.',
  ]);
});

test('the build warns of a result that the app bridge does not pass on', async () => {
  const { build } = await projectWith('', { 'views/table.html': '' }, `output: { type: 'number' }`);
  expect((await build()).warnings).toContainEqual(expect.stringContaining('a view can take only an object'));
});

test('the build refuses a view that no response can hold, and a _meta that is no object', async () => {
  const large = await projectWith('', { 'views/table.html': 'a'.repeat(6_300_000) });
  await expect(large.build()).rejects.toThrow(/The view "table": it needs a response of \d+ bytes/);
  const odd = await projectWith('', { 'views/table.html': '' }, `_meta: 'a'`);
  await expect(odd.build()).rejects.toThrow('The operation notes.show: _meta is "a". Give an object.');
});
