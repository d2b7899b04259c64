import type { Catalog } from '../../catalog/catalog.js';
import type { OperationEntry } from '../../catalog/entry.js';
import { problemKinds } from '../../core/problem.js';
import { objectOf, throughJson, type JsonObject } from '../../json/values.js';
import { isShown } from '../../pipeline/gate.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { componentRef, embed, type Components } from '../../wire/contract-schemas.js';
import { infoOf, parametersOf, problemSchema, taskSchema } from '../../wire/contract.js';

/** A handler may return a problem of any kind, so every method lists them all. */
const errors = Object.keys(problemKinds).map((kind) => ({ $ref: `#/components/errors/${kind}` }));

const errorObjects = Object.entries(problemKinds).map(([kind, { rpcCode }]): [string, JsonObject] => [
  kind,
  { code: rpcCode, message: `A problem of the kind ${kind}. The error's data is a Problem.` },
]);

function methodOf(entry: OperationEntry, output: JsonObject, schemas: Components): JsonObject {
  const { id, definition, rule, task, idempotent, rateLimit } = entry;
  return {
    name: id,
    summary: definition.title,
    description: definition.description,
    tags: [{ name: entry.module.name }],
    paramStructure: 'by-name',
    params: parametersOf(embed(entry.input, `${id}.input`, schemas), schemas),
    result: task ? { name: 'task', schema: taskSchema([output]) } : { name: 'result', schema: output },
    errors,
    'x-access': rule,
    'x-idempotent': idempotent,
    'x-rate-limit': rateLimit,
  };
}

function taskMethod(name: string, description: string): JsonObject {
  return {
    name,
    description,
    paramStructure: 'by-name',
    params: [{ name: 'taskId', required: true, schema: { type: 'string' } }],
    result: { name: 'task', schema: componentRef('Task') },
    errors,
  };
}

/** The OpenRPC document of an app's JSON-RPC methods. For a request, it holds only those that its caller is shown. */
export function openRpcOf(catalog: Catalog, invocation?: CallerInvocation): JsonObject {
  const { rpcPath, operations } = catalog;
  const schemas: Components = { Problem: problemSchema };
  const served = operations
    .filter((entry) => rpcPath && entry.surfaces.includes('rpc') && (!invocation || isShown(invocation, entry)))
    .map((entry) => ({ entry, output: embed(entry.output ?? {}, `${entry.id}.output`, schemas) }));
  const methods = served.map(({ entry, output }) => methodOf(entry, output, schemas));
  const results = served.filter(({ entry }) => entry.task).map(({ output }) => output);
  if (results.length > 0) {
    schemas.Task = taskSchema(results);
    methods.push(
      taskMethod('rpc.tasks.get', 'Gives a task, with its result once it has completed.'),
      taskMethod('rpc.tasks.cancel', 'Cancels a task that has not ended.'),
    );
  }
  const document = {
    openrpc: '1.3.2',
    info: infoOf(catalog),
    servers: rpcPath === undefined ? undefined : [{ name: catalog.app.name, url: rpcPath }],
    methods,
    components: { schemas, errors: Object.fromEntries(errorObjects) },
  };
  return objectOf(throughJson(document));
}
