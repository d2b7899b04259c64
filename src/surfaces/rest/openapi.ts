import { paths, type Catalog } from '../../catalog/catalog.js';
import type { OperationEntry } from '../../catalog/entry.js';
import type { Deployment } from '../../core/deployment.js';
import { problemKinds } from '../../core/problem.js';
import { objectOf, throughJson, type JsonObject } from '../../json/values.js';
import { componentRef, embed, type Components } from '../../wire/contract-schemas.js';
import { infoOf, problemSchema, taskSchema } from '../../wire/contract.js';
import { requestOf } from './openapi-request.js';

/** What a document can say about one deployment. */
export type OpenApiOptions = Partial<Pick<Deployment, 'origin' | 'issuer' | 'scopePrefix'>>;

const json = (schema: unknown): JsonObject => ({ 'application/json': { schema } });
const header = (description: string, type: string): JsonObject => ({ description, schema: { type } });

/** API Gateway refuses a bad token, and throttles, in its own words. */
const gatewayStatuses: readonly number[] = [401, 403, 429, 500];
const gatewayRefusal = { type: 'object', properties: { message: { type: 'string' } }, required: ['message'] };

const problemResponses = Object.entries(problemKinds).map(([kind, { status }]): [string, JsonObject] => [
  kind,
  {
    description: `A problem of the kind ${kind}.`,
    headers: status === 429 ? { 'Retry-After': header('Seconds to wait.', 'integer') } : undefined,
    content: {
      'application/problem+json': { schema: componentRef('Problem') },
      ...(gatewayStatuses.includes(status) && json(componentRef('GatewayRefusal'))),
    },
  },
]);

/** A handler may return a problem of any kind, so every operation lists them all. */
const failures = Object.fromEntries(
  Object.entries(problemKinds).map(([kind, { status }]) => [status, { $ref: `#/components/responses/${kind}` }]),
);

const tooLarge = { 413: { $ref: '#/components/responses/validation', description: 'The body is too large.' } };

function successOf({ task }: OperationEntry, status: number, output: JsonObject): JsonObject {
  if (task) {
    const headers = { Location: header('Where to poll or cancel the task.', 'string') };
    return { 202: { description: 'The task has started.', headers, content: json(taskSchema([output])) } };
  }
  return {
    [status]: { description: 'Success.', content: status === 204 || status === 205 ? undefined : json(output) },
  };
}

function taskOperation(operationId: string, description: string): JsonObject {
  return {
    operationId,
    description,
    parameters: [{ name: 'id', in: 'path', required: true, schema: { type: 'string' } }],
    responses: { 200: { description: 'The task.', content: json(componentRef('Task')) }, ...failures },
  };
}

function securitySchemeOf(issuer: string | undefined): JsonObject {
  return issuer === undefined
    ? { type: 'http', scheme: 'bearer', bearerFormat: 'JWT' }
    : { type: 'openIdConnect', openIdConnectUrl: `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration` };
}

/** The OpenAPI 3.1 document of an app's REST routes. */
export function openApiOf(catalog: Catalog, { origin, issuer, scopePrefix = '' }: OpenApiOptions = {}): JsonObject {
  const schemas: Components = { Problem: problemSchema, GatewayRefusal: gatewayRefusal };
  const security = (scopes: readonly string[]): JsonObject[] => [
    { token: [...new Set([catalog.baseScope, ...scopes])].map((scope) => scopePrefix + scope) },
  ];
  const items: Record<string, JsonObject> = {};
  const results: JsonObject[] = [];
  // OpenAPI allows only one of two paths that differ in nothing but the names of their parameters.
  const unnamed = (path: string): string => path.replace(/\{\w+\}/g, '{}');
  for (const entry of catalog.operations) {
    const { id, rest, definition, rule } = entry;
    if (!rest) continue;
    const path = Object.keys(items).find((known) => unnamed(known) === unnamed(rest.path)) ?? rest.path;
    const output = embed(entry.output ?? {}, `${id}.output`, schemas);
    if (entry.task) results.push(output);
    (items[path] ??= {})[rest.method.toLowerCase()] = {
      operationId: id,
      summary: definition.title,
      description: definition.description,
      tags: [entry.module.name],
      security: security(rule.scopes),
      ...requestOf(entry, rest, path, schemas),
      responses: { ...successOf(entry, rest.status, output), ...failures, ...tooLarge },
      'x-access': rule,
      'x-rate-limit': entry.rateLimit,
    };
  }
  if (results.length > 0) {
    schemas.Task = taskSchema(results);
    items[`${paths.tasks}/{id}`] = {
      get: taskOperation('_tasks.get', 'Gives a task, with its result once it has completed.'),
      delete: taskOperation('_tasks.cancel', 'Cancels a task that has not ended.'),
    };
  }
  const document = {
    openapi: '3.1.0',
    info: infoOf(catalog),
    servers: origin === undefined ? undefined : [{ url: origin }],
    security: security([]),
    paths: items,
    components: {
      schemas,
      responses: Object.fromEntries(problemResponses),
      securitySchemes: { token: securitySchemeOf(issuer) },
    },
  };
  return objectOf(throughJson(document));
}
