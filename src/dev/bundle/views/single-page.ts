import { stat } from 'node:fs/promises';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { defaultTreeAdapter as tree, html, parse, serialize, type DefaultTreeAdapterMap } from 'parse5';
import { bundleForBrowser, compileClassicScript, type BrowserCode, type Source } from './browser-code.js';
import { remoteImports } from './import-map.js';
import { dataUrlOf } from './media.js';
import { readText } from './read-text.js';

type Element = DefaultTreeAdapterMap['element'];

/** An HTML file with the files that it names built into it. */
export interface SinglePage {
  readonly html: string;
  /** The absolute path of every file that was read. */
  readonly inputs: readonly string[];
  /** What its elements, scripts and styles still load from the network. */
  readonly remote: readonly URL[];
  /** The scripts that were compiled into it. */
  readonly scripts: readonly BrowserCode[];
}

interface Page {
  readonly file: string;
  readonly inputs: string[];
  readonly remote: URL[];
  readonly scripts: BrowserCode[];
  /** The names that its import map leaves to the browser. */
  readonly mapped: string[];
}

function elementsOf(parent: DefaultTreeAdapterMap['parentNode']): Element[] {
  const children = 'content' in parent ? parent.content.childNodes : parent.childNodes;
  return children.flatMap((node) => (tree.isElementNode(node) ? [node, ...elementsOf(node)] : []));
}

const attribute = ({ attrs }: Element, name: string): string | undefined =>
  attrs.find((one) => one.name === name)?.value;

function setAttributes(element: Element, values: Readonly<Record<string, string | undefined>>): void {
  const added = Object.entries(values).flatMap(([name, value]) => (value === undefined ? [] : [{ name, value }]));
  element.attrs = [...element.attrs.filter(({ name }) => !Object.hasOwn(values, name)), ...added];
}

function setText(element: Element, text: string): void {
  element.childNodes = [];
  tree.insertText(element, text);
}

function addStyleBefore(element: Element, css: string, media?: string): void {
  const style = tree.createElement('style', html.NS.HTML, []);
  setAttributes(style, { media });
  setText(style, css);
  if (element.parentNode) tree.insertBefore(element.parentNode, style, element);
}

const isFile = (file: string): Promise<boolean> =>
  stat(file).then(
    (found) => found.isFile(),
    () => false,
  );

/** The file that an attribute names. An address on the network is noted, and left as it is. */
async function localFile(page: Page, reference: string | undefined): Promise<string | undefined> {
  if (!reference) return undefined;
  const [address, base] = [reference.replace(/^\/\//, 'https://'), pathToFileURL(page.file).href];
  if (!URL.canParse(address, base)) throw new Error(`${page.file} names "${reference}", which is no path or URL.`);
  const url = new URL(address, base);
  if (/^https?:$/.test(url.protocol)) page.remote.push(url);
  if (url.protocol !== 'file:') return undefined;
  // A browser takes a % that starts no escape as itself.
  const file = fileURLToPath(url.href.replace(/%(?![\da-f]{2})/gi, '%25'));
  if (await isFile(file)) return file;
  throw new Error(
    `${page.file} names "${reference}", but there is no file ${file}. Give a path from the page's folder.`,
  );
}

const textOf = ({ childNodes }: Element): string =>
  childNodes.map((node) => (tree.isTextNode(node) ? node.value : '')).join('');

const typeOf = (element: Element): string => attribute(element, 'type')?.trim().toLowerCase() ?? '';

function ownText({ file }: Page, element: Element, loader: 'tsx' | 'css'): Source {
  return { page: file, line: element.sourceCodeLocation?.startTag?.endLine ?? 1, text: textOf(element), loader };
}

async function bundled(page: Page, source: Source): Promise<BrowserCode> {
  const code = await bundleForBrowser(source, page.mapped);
  page.inputs.push(...code.inputs);
  page.remote.push(...code.remote);
  return code;
}

async function readImportMap(page: Page, element: Element): Promise<void> {
  for (const { name, address } of remoteImports(page.file, textOf(element))) {
    page.mapped.push(name);
    await localFile(page, address);
  }
}

/** An inline classic script cannot be deferred. A module always is, so one adds the script, whose globals stay global. */
const deferred = (script: string): string =>
  `document.head.append(Object.assign(document.createElement("script"),{text:${JSON.stringify(script)}}));`;

async function inlineScript(page: Page, element: Element): Promise<void> {
  const type = typeOf(element);
  if (type === 'importmap') return readImportMap(page, element);
  if (type !== 'module' && !/^$|javascript$/.test(type)) return;
  const src = attribute(element, 'src');
  const file = await localFile(page, src);
  if (src !== undefined && file === undefined) return;
  const source = file === undefined ? ownText(page, element, 'tsx') : { file };
  const isLate = type === 'module' || (file !== undefined && attribute(element, 'defer') !== undefined);
  const classic = type === 'module' ? undefined : await compileClassicScript(source);
  if (classic?.isModule && !isLate)
    throw new Error(`${file ?? `A script in ${page.file}`} imports or exports. Give its <script> type="module".`);
  setAttributes(element, { src: undefined, defer: undefined, type: isLate ? 'module' : undefined });
  if (classic && !classic.isModule) {
    page.inputs.push(...classic.inputs);
    page.scripts.push(classic);
    setText(element, isLate ? deferred(classic.script) : classic.script);
    return;
  }
  const code = await bundled(page, source);
  page.scripts.push(code);
  setText(element, code.script);
  if (code.style) addStyleBefore(element, code.style);
}

async function inlineStyleSheet(page: Page, link: Element): Promise<void> {
  if (!/\bstylesheet\b/i.test(attribute(link, 'rel') ?? '')) return;
  const file = await localFile(page, attribute(link, 'href'));
  if (file === undefined) return;
  addStyleBefore(link, (await bundled(page, { file })).style, attribute(link, 'media'));
  tree.detachNode(link);
}

async function inlineStyle(page: Page, style: Element): Promise<void> {
  // Another type, such as text/tailwindcss, is for a script to read.
  if (['', 'text/css'].includes(typeOf(style)))
    setText(style, (await bundled(page, ownText(page, style, 'css'))).style);
}

async function inlineMedia(page: Page, element: Element, names: readonly string[]): Promise<void> {
  for (const name of names) {
    const file = await localFile(page, attribute(element, name));
    if (file === undefined) continue;
    page.inputs.push(file);
    setAttributes(element, { [name]: await dataUrlOf(file) });
  }
}

/** Builds an HTML file's scripts, styles and media into it. An error's message shows the source at fault. */
export async function singlePage(file: string): Promise<SinglePage> {
  if (!(await isFile(file))) throw new Error(`there is no file ${file}. Give its path from the project's folder.`);
  const page: Page = { file, inputs: [file], remote: [], scripts: [], mapped: [] };
  const document = parse(await readText(file), { sourceCodeLocationInfo: true });
  for (const element of elementsOf(document)) {
    const { tagName, namespaceURI } = element;
    if (namespaceURI === html.NS.SVG && tagName === 'image') await inlineMedia(page, element, ['href']);
    if (namespaceURI !== html.NS.HTML) continue;
    if (tagName === 'script') await inlineScript(page, element);
    if (tagName === 'link') await inlineStyleSheet(page, element);
    if (tagName === 'style') await inlineStyle(page, element);
    if (['img', 'audio', 'video', 'source'].includes(tagName)) await inlineMedia(page, element, ['src', 'poster']);
  }
  // MCP Apps asks for an HTML5 document, which a fragment becomes here.
  const doctype = document.childNodes.some((node) => tree.isDocumentTypeNode(node)) ? '' : '<!DOCTYPE html>';
  return {
    html: doctype + serialize(document),
    inputs: [...new Set(page.inputs)],
    remote: page.remote,
    scripts: page.scripts,
  };
}
