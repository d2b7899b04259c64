import { noticeLevels } from '../../../core/context.js';
import { own, quote } from '../../../json/values.js';
import { count } from '../../../pipeline/observe.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams, rpcCodes, RpcError } from '../../../wire/rpc-error.js';
import { abilitiesOf, showsViews } from '../client-capabilities.js';
import { hasTasks, serverInfo, sharedCapabilities } from '../identity.js';
import { addedMethod, sharedMethods } from '../methods/method-table.js';
import { lazy } from '../request.js';
import { levelOf } from '../notices.js';
import { reply } from '../reply.js';
import type { Era, McpRequest, Message, Method } from '../request.js';
import { versionOf, type Version } from '../versions.js';
import { askable, asksForTask, latest } from './client-support.js';
import { sessionIdFor, sessionOf, storedLevel, storeLevel } from './session.js';

const era: Era = {
  resultFields: () => undefined,
  checkCall(request, { entry }) {
    if (request.method !== 'tools/call') return;
    const asked = asksForTask(request);
    if (asked && !entry.task)
      throw new RpcError(rpcCodes.methodNotFound, `${entry.label} cannot run as a task. Call it without params.task.`);
    if (!asked && entry.task?.mode === 'required') {
      throw new RpcError(
        rpcCodes.methodNotFound,
        `${entry.label} runs only as a task. Call it with params.task, on ${latest} or later.`,
      );
    }
  },
  errorFor: () => undefined,
  serveRun: async (request, call) => (await import('./runs.js')).serveRun(request, call),
  awaitRun: async (...awaited) => (await import('./follow.js')).followRun(...awaited, { hasLinks: true }),
  resourceNotFound: -32002,
};

function initialize(request: McpRequest): HttpResponse {
  const { catalog } = request.invocation.runtime;
  const offered = versionOf(request.params.protocolVersion);
  const version = offered !== undefined && offered <= latest ? offered : latest;
  count(request.invocation, 'mcp.initialize.count');
  const capabilities = {
    ...sharedCapabilities(catalog, version),
    // Without a table there is nowhere to keep the level, so no message would ever be sent.
    logging: catalog.needs.table ? {} : undefined,
    tasks:
      version === latest && hasTasks(catalog) ? { list: {}, cancel: {}, requests: { tools: { call: {} } } } : undefined,
  };
  const { app } = catalog;
  const response = reply(request, {
    protocolVersion: version,
    capabilities,
    serverInfo: serverInfo(app, version),
    instructions: app.instructions,
  });
  const declared = request.params.capabilities;
  const session = sessionIdFor(version, [
    ...abilitiesOf(declared),
    ...(showsViews(declared) ? ['views' as const] : []),
  ]);
  return { ...response, headers: { ...response.headers, 'mcp-session-id': session } };
}

async function setLevel(request: McpRequest): Promise<HttpResponse> {
  const level = levelOf(request.params.level);
  if (!level) throw invalidParams(`params.level must be one of ${noticeLevels.join(', ')}.`);
  await storeLevel(request.invocation, sessionOf(request.headers), level);
  return reply(request, {});
}

const tasks = (): Promise<typeof import('./tasks.js')> => import('./tasks.js');

const methods: Readonly<Record<string, Method>> = {
  ...sharedMethods,
  initialize,
  ping: (request) => reply(request, {}),
  'logging/setLevel': setLevel,
  'tasks/get': lazy(tasks, (module) => module.getTask),
  'tasks/result': lazy(tasks, (module) => module.taskResult),
  'tasks/list': lazy(tasks, (module) => module.listTasks),
  'tasks/cancel': lazy(tasks, (module) => module.cancelTask),
};

/** A message of this era, with what its session id says about the client. */
export function request2025(message: Message, version: Version): McpRequest {
  const session = sessionOf(message.headers);
  return {
    ...message,
    era,
    version,
    abilities: askable({ version, streams: message.streams }, session?.abilities ?? []),
    // Gemini CLI wraps the official transport in one that copies any JSON text into `structuredContent`. That wrapper
    // also loses the version header, which every other client of these revisions sends.
    checksErrorsAsOutput: session !== undefined && !message.headers.has('mcp-protocol-version'),
    showsViews: session?.showsViews,
    logLevel: () => storedLevel(message.invocation, session),
  };
}

/** Answers a request of a 2025 revision. It needs no `initialize` before it. */
export function answer2025(message: Message, version: Version): ReturnType<Method> {
  const { method, invocation } = message;
  const served = !method.startsWith('tasks/') || (version === latest && hasTasks(invocation.runtime.catalog));
  const answer = served && (own(methods, method) ?? addedMethod(message, version));
  if (!answer) throw new RpcError(rpcCodes.methodNotFound, `There is no method ${quote(method)} in ${version}.`);
  return answer(request2025(message, version));
}
