import type { Catalog } from '../../../catalog/catalog.js';
import { definitionKeys } from '../../../catalog/definition-keys.js';
import type { AnyEntry } from '../../../catalog/entry.js';
import { strayKeys, strayKeyWarnings, type KeysOf } from '../../../catalog/stray-keys.js';
import type { Question } from '../../../core/asks.js';
import type { ContentAnnotations, Icon } from '../../../core/content.js';
import type { Definition } from '../../../core/definition.js';
import type { Operation, TaskOptions, ToolAnnotations } from '../../../core/operation.js';
import { isArray, objectOf } from '../../../json/values.js';
import { membersOf } from '../../../schema/shape.js';
import { nameOf } from '../declared-schemas.js';

type Shared = Definition<unknown, unknown>;

const rateLimitKeys: KeysOf<NonNullable<Shared['rateLimit']>> = { calls: true, perSeconds: true, per: true };
const taskKeys: KeysOf<TaskOptions> = { mode: true, retentionSeconds: true, pollIntervalMs: true };
const restKeys: KeysOf<Extract<Operation['definition']['rest'], object>> = { route: true, status: true };
const iconKeys: KeysOf<Icon> = { src: true, mimeType: true, sizes: true, theme: true };
const resourceAnnotationKeys: KeysOf<ContentAnnotations> = { audience: true, priority: true, lastModified: true };
const toolAnnotationKeys: KeysOf<ToolAnnotations> = {
  title: true,
  readOnlyHint: true,
  destructiveHint: true,
  idempotentHint: true,
  openWorldHint: true,
};

/** What an author most likely wanted from a key of another kind of definition. */
const alternatives: Readonly<Partial<Record<string, string>>> = {
  'operation.name': 'Did you mean "toolName"?',
  'resource.name': 'Did you mean "title"? Its name is made from its key in the module.',
  'resource.toolName': 'Did you mean "title"? Its name is made from its key in the module.',
  'prompt.toolName': 'Did you mean "name"?',
};

// defineApp refuses a key that no kind of definition has, so a stray key here belongs to another kind.
function keysOfOtherKinds(entry: AnyEntry): string[] {
  if (entry.kind === 'event') return [];
  return strayKeys(entry.definition, definitionKeys[entry.kind]).map((key) => {
    const owners = Object.entries(definitionKeys).flatMap(([kind, keys]) => (key in keys ? [`${kind}s`] : []));
    const advice = alternatives[`${entry.kind}.${key}`] ?? 'Remove it.';
    return `${nameOf(entry)}: "${key}" is ignored, as only ${owners.join(' and ')} have it. ${advice}`;
  });
}

function iconWarnings(owner: string, icons: unknown): string[] {
  if (!isArray(icons)) return [];
  return icons.flatMap((icon, index) => strayKeyWarnings(`${owner}, icons[${index}]`, icon, iconKeys));
}

function questionWarnings(place: string, question: Question): string[] {
  const at = (path: string, given: unknown, known: object): string[] => strayKeyWarnings(place + path, given, known);
  if ('form' in question) return at('', question, { form: true });
  if ('page' in question)
    return [...at('', question, { page: true }), ...at('.page', question.page, { title: true, fields: true })];
  if ('url' in question) return at('', question, { url: true, answer: true });
  if ('approval' in question) return at('.approval', question.approval, { roles: true, seconds: true });
  if ('roots' in question) return at('', question, { roots: true });
  return [
    ...at('', question, { sampling: true }),
    ...at('.sampling', question.sampling, { tools: true }),
    ...Object.entries(question.sampling.tools ?? {}).flatMap(([name, tool]) =>
      at(`.sampling.tools.${name}`, tool, { description: true, input: true }),
    ),
  ];
}

// A client asks for suggestions only for a prompt's arguments or a template's variables.
function completerWarnings(entry: AnyEntry): string[] {
  if (entry.kind === 'operation' || entry.kind === 'event') return [];
  const names = entry.kind === 'resource' ? entry.template.variables : Object.keys(membersOf(entry.input));
  const known = Object.fromEntries(names.map((name) => [name, true]));
  return strayKeyWarnings(`${nameOf(entry)}, complete`, entry.definition.complete, known);
}

/** The keys of each setting that is itself an object, by the kind of definition that has it. */
const settingKeys: Record<AnyEntry['kind'], Record<string, object>> = {
  operation: { rateLimit: rateLimitKeys, task: taskKeys, rest: restKeys, annotations: toolAnnotationKeys },
  resource: { rateLimit: rateLimitKeys, annotations: resourceAnnotationKeys },
  prompt: { rateLimit: rateLimitKeys },
  event: {},
};

function entryWarnings(entry: AnyEntry): string[] {
  const name = nameOf(entry);
  const definition = objectOf(entry.definition);
  return [
    ...keysOfOtherKinds(entry),
    ...Object.entries(settingKeys[entry.kind]).flatMap(([key, known]) =>
      strayKeyWarnings(`${name}, ${key}`, definition[key], known),
    ),
    ...completerWarnings(entry),
    ...iconWarnings(name, definition.icons),
    ...Object.entries(entry.asks ?? {}).flatMap(([key, question]) =>
      questionWarnings(`${name}, asks.${key}`, question),
    ),
  ];
}

/**
 * Warns of each key that an app's author wrote and that has no effect. The build checks no types, so it is easy
 * to miss.
 */
export function ignoredKeyWarnings({ app, entries }: Catalog): string[] {
  return [...iconWarnings('The app', app.icons), ...[...entries.values()].flatMap(entryWarnings)];
}
