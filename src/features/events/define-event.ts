import { ruleOf } from '../../core/access.js';
import type { App } from '../../core/app.js';
import type { DefineEvent, EventType } from '../../core/event.js';
import { noInput } from '../../core/schema.js';
import { isArray, quote } from '../../json/values.js';
import type { readSchema, SchemaRole } from '../../schema/read-schema.js';
import type { EventEntry, Place, PlaceableEvent } from '../../catalog/entry.js';
import { refuseUnknownKeys } from '../../catalog/known-keys.js';
import { checkObjectRoot } from '../../catalog/schema-checks.js';

const eventKeys: Record<keyof EventType['definition'], true> = {
  description: true,
  access: true,
  input: true,
  payload: true,
  matches: true,
  audit: true,
};

function checkWebhookHosts({ webhookHosts = [] }: App): void {
  const hosts: unknown = webhookHosts;
  const isHost = (host: unknown): boolean => typeof host === 'string' && /^(\*\.)?[a-z\d-]+(\.[a-z\d-]+)*$/.test(host);
  if (isArray(hosts) && hosts.every(isHost)) return;
  throw new Error(
    `the app's webhookHosts is ${quote(hosts)}. List hosts in lower case: ['hooks.example.com', '*.example.org'].`,
  );
}

function eventEntry(
  { app, module, key }: Place,
  definition: EventType['definition'],
  read: typeof readSchema,
): EventEntry {
  const { description, access, matches } = definition;
  const name = `${module.name}.${key}`;
  const id = `event:${name}`;
  function objectSchema(slot: string, declared: object | undefined, role: SchemaRole): object {
    const schema = declared && read(declared, role, `${id} ${slot}`);
    checkObjectRoot(schema, `its ${slot} needs a schema with`);
    return schema;
  }
  if (!description) throw new Error('it has no description. Say what has happened when it is emitted.');
  refuseUnknownKeys(definition, eventKeys);
  if (matches !== undefined && typeof matches !== 'function') throw new Error('matches is not a function.');
  checkWebhookHosts(app);
  return {
    kind: 'event',
    definition,
    id,
    label: id,
    name,
    module,
    rule: ruleOf(access),
    target: { name: id, module: module.name, annotations: {} },
    input: objectSchema('input', definition.input ?? noInput, 'arguments'),
    payload: objectSchema('payload', definition.payload, 'output'),
    output: undefined,
    middleware: [...(app.middleware ?? []), ...(module.middleware ?? [])],
    // An event has no handler. Each method that reads it takes the pipeline with a `run` of its own.
    run: () => undefined,
  };
}

/** Defines something that can happen, which clients poll for or are sent as a webhook. */
export const defineEvent: DefineEvent = (given) => {
  const definition = given as unknown as EventType['definition'];
  // The event brings its own checks, so that an app without events does not load them.
  const event: PlaceableEvent = {
    kind: 'event',
    definition,
    entryAt: (place, read) => eventEntry(place, definition, read),
  };
  return event as EventType<unknown>;
};
