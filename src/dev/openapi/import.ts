import { join } from 'node:path';
import { plainName } from '../../features/connections/plain-name.js';
import { ruleOf, type Access } from '../../core/callers/access.js';
import type { ConnectionDefinition } from '../../core/definitions/connection.js';
import { quote, type JsonObject } from '../../json/values.js';
import {
  decide,
  isBound,
  refuseUndecided,
  refuseUnknownNames,
  sourceOf,
  type Decisions,
  type Named,
} from './bindings.js';
import { definitionOf, linkFor, linksOf, type Link } from './connections.js';
import { openFolder, type Folder } from './folder.js';
import { checkModuleName } from './names.js';
import { choose, operationsOf, type Choice, type DocumentedOperation, type Skipped } from './operations.js';
import { authOf, schemesOf, scopesOf } from './security.js';
import { connectionSource, headersSource, moduleSource, operationPath, operationSource } from './source.js';
import { toolOf, type Tool } from './tool.js';

/** What to import, and where to. */
export interface ImportOptions extends Choice {
  readonly name: string;
  readonly directory: string;
  readonly access: Access;
  readonly baseUrl?: string;
  readonly security?: string;
  /** Each is `NAME=tenant` or `NAME=subject`. */
  readonly bind?: readonly string[];
  readonly argument?: readonly string[];
  readonly force?: boolean;
}

/** What an import did. */
export interface ImportReport {
  /** The ids of the operations that were written. */
  readonly imported: string[];
  readonly skipped: Skipped[];
  /** The files that were left as they are, as someone has edited them. */
  readonly edited: string[];
  readonly notes: string[];
  /** The connections that this import wrote. */
  readonly connections: ConnectionDefinition[];
}

/** One import under way. */
interface Work {
  readonly document: JsonObject;
  readonly folder: Folder;
  readonly settings: ImportOptions & { readonly decisions: Decisions };
}

/** An operation that can be imported. */
interface Planned extends Tool {
  readonly id: string;
  readonly link: Link;
}

function plan({ document, folder, settings }: Work, operation: DocumentedOperation, links: Link[]): Planned {
  const tool = toolOf(document, operation, settings.decisions);
  const link = linkFor(document, operation, links, folder, settings);
  const hasKeyInCookie = link.reach.schemes.some((name) => schemesOf(document).get(name)?.in === 'cookie');
  const locations = Object.values(tool.endpoint.parameters ?? {}).map((one) =>
    typeof one === 'string' ? one : one.in,
  );
  if (hasKeyInCookie && locations.includes('cookie'))
    throw new Error("it has a cookie among its parameters, which the connection's own cookie would replace.");
  link.operations.push(operation);
  return { ...tool, id: operation.id, link };
}

function namesOf({ document }: Work, operation: DocumentedOperation): readonly Named[] {
  try {
    return toolOf(document, operation, {}).names;
  } catch {
    return [];
  }
}

/** The names in the tools. If a name that has been decided is not among them, those in the whole document. */
function knownNames(work: Work, tools: readonly Planned[], operations: readonly DocumentedOperation[]): Named[] {
  const names = tools.flatMap((tool) => tool.names);
  const isComplete = Object.keys(work.settings.decisions).every((one) =>
    names.some(({ name }) => plainName(name) === plainName(one)),
  );
  return isComplete ? names : [...names, ...operations.flatMap((one) => namesOf(work, one))];
}

/** Whether a connection has the caller's own credential. One that is there may differ from the document, and is kept. */
function actsAsCaller({ document, folder }: Work, link: Link): boolean {
  const source = folder.read(`${link.file}.ts`);
  if (source !== undefined) return /\bkind['"]?:\s*['"](user|exchange)['"]/.test(source);
  return authOf(document, link.reach.schemes, [], 'https://api.example').kind === 'user';
}

/** Throws unless `--bind` and `--argument` decide all that they must. `kept` are the earlier tools that are not renewed. */
function checkDecisions(
  work: Work,
  tools: readonly Planned[],
  kept: readonly DocumentedOperation[],
  known: readonly Named[],
): void {
  const { folder, settings } = work;
  const added = Object.fromEntries(
    Object.entries(settings.decisions).filter(([name, source]) => sourceOf(folder.decisions, name) !== source),
  );
  refuseUnknownNames(Object.keys(added), known);
  const actingAsService = tools.filter(({ link }) => !actsAsCaller(work, link));
  refuseUndecided(settings.decisions, actingAsService);
  if (Object.keys(added).length === 0) return;
  const stale = kept.filter((one) => namesOf(work, one).some(({ name }) => isBound(added, name)));
  if (stale.length === 0) return;
  const ids = stale.map(({ id }) => quote(id)).join(', ');
  throw new Error(
    `Nothing was imported. --bind holds for the whole module, so import these operations again too, or remove them: ${ids}.`,
  );
}

/** What a connection that an earlier import wrote may lack. */
function noteOnEarlier({ document, folder, settings }: Work, link: Link, headers: Decisions): string {
  const scopes = link.reach.schemes.flatMap((name) => scopesOf(document, name, link.operations));
  const text = folder.read(`${link.file}.ts`)?.toLowerCase() ?? '';
  const lacksHeader = Object.keys(headers).some((name) => !text.includes(name.toLowerCase()));
  return [
    `${join(settings.directory, `${link.file}.ts`)} is left as it is. Delete it to have it written anew.`,
    ...(scopes.length > 0 ? [`Check that it has the scopes ${scopes.join(', ')}.`] : []),
    ...(lacksHeader ? [`To bind the requests of your own handlers too, give it ${headersSource(headers)}.`] : []),
  ].join(' ');
}

/** The bound names that are headers, as the document spells them. */
function boundHeadersOf(decisions: Decisions, names: readonly Named[]): Decisions {
  const bound = names.filter(({ name, isHeader }) => isHeader && isBound(decisions, name));
  const distinct = new Map(bound.map(({ name }) => [name.toLowerCase(), name]));
  return Object.fromEntries([...distinct.values()].map((name) => [name, sourceOf(decisions, name) ?? 'argument']));
}

/** Writes a module for a document's chosen operations, or adds them to one that an earlier import wrote. */
export async function importOperations(document: JsonObject, options: ImportOptions): Promise<ImportReport> {
  const { name, directory, access } = options;
  checkModuleName(name);
  ruleOf(access);
  const folder = await openFolder(directory, options.force === true);
  if (folder.has('index.ts') && !(folder.has('operations.ts') && folder.has('operations')))
    throw new Error(`${directory} holds a module that was not imported. Choose another --name or --out.`);
  const settings = { ...options, decisions: decide(folder.decisions, options.bind, options.argument) };
  const work = { document, folder, settings };
  const { operations, unreadable } = operationsOf(document);
  const chosen = choose(operations, options);
  const earlier = operations.filter(({ key }) => folder.hasOperation(key));
  const links = linksOf(document, folder, earlier, chosen, settings);

  // What cannot be read may have had the tag.
  const skipped = options.all || options.tag ? unreadable : [];
  const report: ImportReport = { imported: [], skipped, edited: [], notes: [], connections: [] };
  const tools = chosen.flatMap((operation) => {
    try {
      return [plan(work, operation, links)];
    } catch (error) {
      skipped.push({ id: operation.id, cause: (error as Error).message });
      return [];
    }
  });
  const [main] = links;
  if (tools.length === 0 || !main) return report;
  const known = knownNames(work, tools, operations);
  const kept = earlier.filter(({ key }) => !tools.some((tool) => tool.key === key));
  checkDecisions(work, tools, kept, known);
  const used = links.filter((link) => tools.some((tool) => tool.link === link));
  const added = new Map(
    used
      .filter(({ file }) => !folder.has(`${file}.ts`))
      .map((link) => [link, definitionOf(document, link, main, settings)]),
  );

  await folder.writeDecisions(settings.decisions);
  for (const tool of tools) {
    const { id, key, link } = tool;
    if (await folder.writeOperation(key, operationSource(settings, tool, link.file))) report.imported.push(id);
    else report.edited.push(join(directory, `${operationPath(key)}.ts`));
    report.notes.push(...tool.notes.map((note) => `${id}: ${note}`));
  }
  await folder.list(tools.map(({ key }) => key));
  const headers = boundHeadersOf(settings.decisions, known);
  for (const link of used) {
    const connection = added.get(link);
    if (connection) await folder.writeOnce(`${link.file}.ts`, connectionSource(connection, headers));
    else report.notes.push(noteOnEarlier(work, link, headers));
  }
  await folder.writeOnce('index.ts', moduleSource(name));
  return { ...report, connections: [...added.values()] };
}
