import type { Catalog } from '../../../catalog/catalog.js';
import { isArray, isObject, objectOf, pointerTo, quote } from '../../../json/values.js';
import { subschemasOf, typesOf, type Subschema } from '../../../schema/subschemas.js';
import { nameOf, type DeclaredSchema } from '../declared-schemas.js';

const combinators = ['oneOf', 'anyOf', 'allOf'];
const conditions = ['if', 'then', 'else', 'not', 'dependentSchemas', 'dependencies', 'contains'];
const longestText = 2048;

function* untypedProperties({ schema, at }: Subschema): Generator<string> {
  for (const [name, property] of Object.entries(objectOf(schema.properties))) {
    const typed = ['type', '$ref', ...combinators].some((keyword) => keyword in objectOf(property));
    if (typed || property === false) continue;
    const fault = property === true ? 'is true' : 'has no type';
    yield `${at}/properties${pointerTo(name)} ${fault}, which some clients refuse. Give it a type.`;
  }
}

function* subschemaWarnings(subschema: Subschema): Generator<string> {
  const { schema, at, via } = subschema;
  if ('$ref' in schema) {
    yield `${at} has a $ref, which some clients do not follow. It cannot be written out, as the schema is recursive or very large.`;
  }
  // Under `if`, `not` and the like, a schema narrows a value that is described elsewhere, so it may be partial.
  if (via.some((keyword) => conditions.includes(keyword))) return;
  yield* untypedProperties(subschema);
  if (
    isObject(schema.properties) &&
    isArray(schema.required) &&
    !via.some((keyword) => combinators.includes(keyword))
  ) {
    const { properties } = schema;
    const stray = schema.required.find((name) => !Object.hasOwn(properties, String(name)));
    if (stray !== undefined)
      yield `${at} requires ${quote(stray)}, which is not among its properties. Describe it, or correct the name.`;
  }
  if (typesOf(schema).includes('array') && !('items' in schema)) {
    yield `${at} is an array without items, which some clients refuse. Describe its items.`;
  }
}

/** What in a schema is legal, but breaks clients. */
export function* portabilityWarnings({ use, schema }: DeclaredSchema): Generator<string> {
  const root = objectOf(schema);
  if (root.$schema !== undefined && !/\/draft\/2020-12\/schema#?"$/.test(JSON.stringify(root.$schema))) {
    yield `$schema is ${quote(root.$schema)}. Gatehouse reads it as 2020-12, and some clients refuse any other. Remove $schema.`;
  }
  if (use === 'tool-output') {
    if (root.type !== 'object') {
      yield `its root is not type: 'object', which 2025 clients need of a result. Wrap it, as in { items: [...] }.`;
    }
  } else if (use === 'tool-input' || use === 'sampling-tool') {
    for (const keyword of combinators.filter((name) => name in root)) {
      yield `${keyword} is at its root, which some clients refuse. Move it into a property, or put the rule in check.`;
    }
  } else return;
  for (const subschema of subschemasOf(schema)) yield* subschemaWarnings(subschema);
}

/** The names and texts of an app that clients would refuse or cut. */
export function* textWarnings({ app, tools }: Catalog): Generator<string> {
  const cut = (text: string): string => `${text.length} characters, and clients cut it at ${longestText}. Shorten it.`;
  if (app.instructions && app.instructions.length > longestText) {
    yield `The app ${app.name}: instructions has ${cut(app.instructions)}`;
  }
  // Claude Code puts `mcp__<server>__` before a tool's name, and a user will most likely name the server after the app.
  const room = Math.max(24, Math.min(48, 64 - `mcp__${app.name}__`.length));
  for (const [label, entry] of tools) {
    const { description } = entry.definition;
    if (description.length > longestText) yield `${nameOf(entry)}: its description has ${cut(description)}`;
    if (label.length > room) {
      yield `${nameOf(entry)}: the tool name "${label}" is long. Clients add a prefix and allow 64 characters in all. Set toolName to at most ${room}.`;
    }
  }
}

/** The tools that most agents cannot call. */
export function* lockedOutWarnings({ tools }: Catalog): Generator<string> {
  for (const entry of tools.values()) {
    if (entry.task?.mode !== 'required') continue;
    yield `${nameOf(entry)}: task: 'required' locks out every client without MCP tasks, such as Codex, Gemini CLI, OpenCode, Copilot CLI and headless Claude Code. With 'optional' the worker does it for them too.`;
  }
}
