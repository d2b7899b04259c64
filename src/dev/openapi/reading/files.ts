// The library finds the files and resolves each reference. Its own `bundle` is not used: that writes the keywords beside
// one reference, such as `readOnly`, into the target that the others share.
import { readFileSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { $RefParser, type FileInfo } from '@apidevtools/json-schema-ref-parser';
import { isObject, quote, type JsonObject } from '../../../json/values.js';
import { parseFile } from './parse.js';

/** Starts a reference that cannot be followed, and that the library therefore leaves alone. The cause comes after it. */
export const unfollowed = '#unfollowed:';

/** Stands for `file://`, in which the library would escape a path a second time. */
const local = 'local://file';

/** OpenAPI allows no reference as the value of these keys, but documents that are split into files have them there. */
const collections =
  /^(info|paths|components|schemas|definitions|parameters|responses|requestBodies|security(Schemes|Definitions)|properties|encoding)$/;

/** An object with a `$ref`, and where it stands. */
interface Reference {
  readonly node: JsonObject;
  readonly written: string;
  readonly parent: JsonObject;
  readonly key: string;
}

const isHolder = (value: unknown): value is JsonObject => typeof value === 'object' && value !== null;

const holds = (value: unknown, node: object): boolean =>
  value === node || (isHolder(value) && Object.values(value).some((one) => holds(one, node)));

function referencesIn(parent: JsonObject): Reference[] {
  return Object.entries(parent).flatMap(([key, node]) => {
    if (!isHolder(node)) return [];
    return [
      ...(typeof node.$ref === 'string' ? [{ node, written: node.$ref, parent, key }] : []),
      ...referencesIn(node),
    ];
  });
}

function giveUp({ node, written }: Reference, cause: string): void {
  node.$ref = `${unfollowed}its reference ${quote(written)} ${cause}`;
}

/** Writes each reference as a whole URL. One that is no local path is given up, so the library never sees it. */
function makeAbsolute(references: readonly Reference[], base: string): void {
  for (const reference of references) {
    const path = reference.written.replace(/^[^#]*/, (start) => start.replaceAll('\\', '/'));
    const url = URL.canParse(path, base) ? new URL(path, base).href : '';
    if (url.startsWith(`${local}/`)) reference.node.$ref = url;
    else
      giveUp(
        reference,
        'is a URL outside the document, and nothing is fetched. Save that file, and refer to its path.',
      );
  }
}

/** Reads a file that a reference names. A document is a stranger's, so it cannot have just any file copied into a tool. */
function readWithin(folders: readonly string[], url: string): unknown {
  const path = realpathSync(fileURLToPath(url.replace(local, 'file://')));
  const isInside = (way: string): boolean => !/^\.\.[\\/]/.test(way) && !isAbsolute(way);
  if (!folders.some((folder) => isInside(relative(folder, path))))
    throw new Error("it is under neither the document's folder nor the working directory.");
  if (!/\.(json|ya?ml)$/i.test(path)) throw new Error('its name does not end in .json, .yaml or .yml.');
  return parseFile(readFileSync(path));
}

/** Points each reference at its target in a list, and gives that list. A collection takes its reference's place. */
function link(found: ReadonlyMap<Reference, unknown>): unknown[] {
  const targets = new Map<unknown, number>();
  for (const [reference, target] of found) {
    const { node, parent, key } = reference;
    const isCollection = collections.test(key) && Object.keys(node).length === 1;
    // The library follows a chain of references to its end, unless the chain is a loop.
    const isLoop =
      isObject(target) && Object.keys(target).join() === '$ref' && !String(target.$ref).startsWith(unfollowed);
    if (target == null || typeof target === 'symbol' || isLoop) giveUp(reference, 'leads nowhere.');
    else if ((isCollection || !isObject(target)) && !holds(target, node)) parent[key] = target;
    else {
      if (!targets.has(target)) targets.set(target, targets.size);
      node.$ref = `#/x-targets/${targets.get(target)}`;
    }
  }
  return [...targets.keys()];
}

/** A document with all that it refers to in other files. A reference that cannot be followed costs only what needs it. */
export async function withFiles(file: string, document: JsonObject): Promise<JsonObject> {
  const references = referencesIn({ document });
  if (references.every(({ written, key }) => written.startsWith('#') && !collections.test(key))) return document;
  const root = local + pathToFileURL(file).pathname;
  const folders = [dirname(resolve(file)), process.cwd()].map((folder) => realpathSync(folder));
  const faults = new Map<string, string>();
  function parse({ url }: FileInfo): unknown {
    try {
      const value = readWithin(folders, url);
      if (value === null) throw new Error('it is empty.');
      const inside = referencesIn({ value });
      makeAbsolute(inside, url);
      for (const reference of inside) references.push(reference);
      return value;
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      faults.set(url, code === 'ENOENT' ? 'there is no such file.' : message);
      return {};
    }
  }
  makeAbsolute(references, root);
  const files = await new $RefParser().resolve(root, document, {
    resolve: { file: false, http: false, local: { order: 1, canRead: true, read: () => '' } },
    parse: {
      json: false,
      yaml: false,
      text: false,
      binary: false,
      local: { order: 1, canParse: true, allowEmpty: true, parse },
    },
  });
  for (const reference of references) {
    const fault = faults.get(String(reference.node.$ref).replace(/#.*/s, ''));
    if (fault !== undefined) giveUp(reference, `cannot be read, as ${fault}`);
  }
  const targetAt = (url: string): unknown => (files.exists(url, undefined) ? files.get(url) : undefined);
  const open = references.filter(({ node }) => !String(node.$ref).startsWith(unfollowed));
  const targets = link(new Map(open.map((one) => [one, targetAt(String(one.node.$ref))])));
  return { ...document, 'x-targets': targets };
}
