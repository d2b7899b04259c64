import { defineConnection } from '../../features/connections/define-connection.js';
import type { ConnectionDefinition } from '../../core/definitions/connection.js';
import { clip, objectOf, quote, type JsonObject } from '../../json/values.js';
import { textOf } from './reading/document.js';
import type { Folder } from './folder.js';
import type { DocumentedOperation } from './operations.js';
import { commonestReach, reachOf, type Reach, type Wishes } from './reach.js';
import { authOf } from './security.js';
import { isBaseUrl } from './servers.js';

/** One of a module's connections, and the operations that it serves. */
export interface Link {
  /** Its file in the module's folder, without an extension. */
  readonly file: string;
  readonly reach: Reach;
  readonly operations: DocumentedOperation[];
}

interface Settings extends Wishes {
  readonly name: string;
  readonly baseUrl?: string;
}

const mainFile = 'connection';

/** The connections that a module has, the main one first. In a new module that serves most of the chosen operations. */
export function linksOf(
  document: JsonObject,
  folder: Folder,
  earlier: readonly DocumentedOperation[],
  chosen: readonly DocumentedOperation[],
  wishes: Wishes,
): Link[] {
  const byFile = new Map<string, DocumentedOperation[]>([[mainFile, []]]);
  for (const operation of earlier) {
    const file = folder.connectionOf(operation.key) ?? mainFile;
    byFile.set(file, [...(byFile.get(file) ?? []), operation]);
  }
  return [...byFile].flatMap(([file, operations]) => {
    const reach = commonestReach(document, operations.length > 0 ? operations : chosen, wishes);
    return reach ? [{ file, reach, operations }] : [];
  });
}

/** A word for what sets a reach apart from the main one: `uploads` for `uploads.example.com`, or else a scheme's name. */
function labelOf({ server, schemes }: Reach, main: Reach): string {
  const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z][a-z\d]*/g) ?? [];
  const word = wordsOf(server.replace(/^\w+:/, '')).find((one) => !wordsOf(main.server).includes(one));
  return word ?? (wordsOf(schemes.join(' ')).join('-') || 'other');
}

function baseUrlOf({ server }: Reach, main: Reach, { baseUrl }: Settings): string {
  if (server === main.server) return baseUrl ?? server;
  const base = baseUrl ?? main.server;
  return server.startsWith('/') && URL.canParse(server, base) ? new URL(server, base).href : server;
}

/** The connection that serves an operation. It is added to `links` if it is new. */
export function linkFor(
  document: JsonObject,
  operation: DocumentedOperation,
  links: Link[],
  folder: Folder,
  settings: Settings,
): Link {
  const reach = reachOf(
    document,
    operation,
    links.map((link) => link.reach),
    settings,
  );
  const known = links.find((link) => link.reach === reach);
  if (known) return known;
  const main = links[0]?.reach ?? reach;
  const url = baseUrlOf(reach, main, settings);
  if (!isBaseUrl(url))
    throw new Error(`its server ${quote(url)} cannot be a base URL. Import it under another --name, with --base-url.`);
  // A connection's name has at most 40 characters.
  const wanted = `${mainFile}-${labelOf(reach, main)
    .slice(0, 37 - settings.name.length)
    .replace(/-$/, '')}`;
  let file = wanted;
  for (let count = 2; folder.has(`${file}.ts`) || links.some((link) => link.file === file); count++)
    file = `${wanted}${count}`;
  const link = { file, reach, operations: [] };
  links.push(link);
  return link;
}

/** The definition of a connection that is yet to be written. */
export function definitionOf(document: JsonObject, link: Link, main: Link, settings: Settings): ConnectionDefinition {
  const baseUrl = baseUrlOf(link.reach, main.reach, settings);
  if (!isBaseUrl(baseUrl)) {
    const found = baseUrl === '' ? 'The document names no server' : `${quote(baseUrl)} cannot be a base URL`;
    throw new Error(`${found}. Give --base-url a whole URL with no query: HTTPS, or HTTP on loopback.`);
  }
  const suffix = link.file.slice(mainFile.length);
  const api = clip(textOf(objectOf(document.info).title), 60);
  const title = api && suffix ? `${api} (${suffix.slice(1)})` : api || undefined;
  const auth = authOf(document, link.reach.schemes, link.operations, baseUrl);
  const connection = { name: settings.name + suffix, title, baseUrl, auth };
  defineConnection(connection);
  return connection;
}
