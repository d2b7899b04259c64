import { admit } from './auth/admit.js';
import { authenticate } from './auth/authenticate.js';
import { stepUpChallenge } from './auth/challenge.js';
import { issuerMetadata, resourceMetadata } from './auth/resource-metadata.js';
import { catalogOf } from './catalog/catalog.js';
import { routesOf, type Route } from './catalog/routes.js';
import type { StaffApi } from './catalog/staff-apis.js';
import type { App } from './core/app.js';
import { checkOrigin, type Deployment } from './core/deployment.js';
import { failed } from './core/outcome.js';
import type { Services } from './core/ports.js';
import type { Problem } from './core/problem.js';
import { problems } from './core/problems.js';
import { fits } from './json/size.js';
import { quote } from './json/values.js';
import { refuseMcp, serveMcp } from './surfaces/mcp/endpoint.js';
import { reportException, reportRefusal } from './pipeline/observe.js';
import { tooLarge } from './pipeline/response-size.js';
import type { CallerInvocation, Invocation, Runtime } from './pipeline/runtime.js';
import { harmless } from './pipeline/telemetry.js';
import { audit, type Facts } from './pipeline/trail.js';
import { correlationIdOf } from './wire/correlation-id.js';
import {
  headersOf,
  json,
  wellFormedBody,
  type HttpRequest,
  type HttpResponse,
  type RoutedRequest,
} from './wire/http.js';
import { detailsOf, problemResponse } from './wire/problem-details.js';
import { createRouter } from './wire/router.js';
import { traceContextOf } from './wire/trace-context.js';

/** What a host knows about one request. */
export interface HandleOptions {
  /** When the host will give up, in epoch milliseconds, if that is sooner than `limits.requestSeconds`. */
  readonly deadline?: number;
  /** The host's id for the request, for the log. */
  readonly requestId?: string;
  /** Why the host will not have the request served. It is logged, and answered with 403. @internal */
  readonly refusal?: string;
}

/** An app, ready to answer requests. */
export interface Server {
  /**
   * Answers one request, and never rejects. `claims` are those of an access token that the host has verified, audience
   * included. Without them, every protected route answers 401.
   */
  handle(
    request: HttpRequest,
    claims?: Readonly<Record<string, unknown>>,
    options?: HandleOptions,
  ): Promise<HttpResponse>;
  /** @internal */
  readonly runtime: Runtime;
}

const lacking = (what: string) => (): never => {
  throw new Error(`This server has no ${what}. Give createServer the awsServices of gatehouse-mcp/lambda.`);
};

const auditTrail = (): Promise<typeof import('./audit/attempts.js')> => import('./audit/attempts.js');

function createRuntime(app: App, deployment: Deployment, services: Services): Runtime {
  [deployment.origin, ...(deployment.allowedOrigins ?? [])].forEach(checkOrigin);
  const runtime: Runtime = {
    catalog: catalogOf(app, deployment.modules),
    deployment,
    telemetry: harmless(services.telemetry),
    table: services.table ?? lacking('table'),
    queue: services.queue ?? lacking('queue'),
    secretKey: services.secretKey ?? lacking('secret key'),
    connectionSettings: services.connectionSettings ?? lacking('settings for connections'),
    fetchThrough: async (...request) => (await import('./features/connections/fetch.js')).fetchThrough(...request),
    emit: async (...emission) => (await import('./features/events/emit.js')).emit(...emission),
    network: services.network ?? (async () => (await import('./features/events/webhooks/network.js')).network),
    auditLog: services.auditLog ?? lacking('audit log'),
    async auditEvent(correlationId, facts) {
      if (app.audit) await runtime.writeAudit(correlationId, [await runtime.auditRecord(correlationId, facts)]);
    },
    auditRecord: async (correlationId, facts) =>
      (await auditTrail()).recordOfEvent({ runtime, correlationId, deadline: Infinity }, facts),
    writeAudit: async (correlationId, records) =>
      (await import('./audit/write.js')).write({ runtime, correlationId, deadline: Infinity }, records),
    stepUp: (caller, missing) => stepUpChallenge(runtime, caller, missing),
    completeQuestion: async (...answer) =>
      (await import('./runs/questions/page-question.js')).completeFromOwnPage(...answer),
  };
  return runtime;
}

function refuse({ runtime, correlationId }: Invocation, problem: Problem): HttpResponse {
  return problemResponse(detailsOf(problem, runtime.catalog.app, correlationId));
}

function forbid(invocation: Invocation, reason: string): Promise<HttpResponse> {
  reportRefusal(invocation, 403, reason);
  const advice = `Use ${invocation.runtime.deployment.origin}.`;
  return Promise.resolve(refuse(invocation, problems.forbidden(`${reason} ${advice}`)));
}

type Endpoint = (invocation: CallerInvocation, request: RoutedRequest) => Promise<HttpResponse>;

/** What serves each staff API. It is loaded with its first request. */
const staffEndpoints: Record<StaffApi['name'], () => Promise<Endpoint>> = {
  switches: async () => (await import('./features/switches/routes.js')).serveSwitches,
  approvals: async () => (await import('./features/approvals/routes.js')).serveApprovals,
};

async function dispatch(
  invocation: Invocation,
  route: Route,
  request: RoutedRequest,
  claims: Parameters<Server['handle']>[1],
): Promise<HttpResponse> {
  const { runtime } = invocation;
  if (route.target === 'health') return json(200, { status: 'ok' });
  if (route.target === 'openai-challenge')
    return {
      status: 200,
      headers: { 'content-type': 'text/plain' },
      body: runtime.catalog.app.openaiAppsChallenge ?? '',
    };
  if (route.target === 'resource-metadata') return json(200, resourceMetadata(runtime));
  if (route.target === 'issuer-metadata') return json(200, issuerMetadata(runtime));
  if (route.target === 'home') return (await import('./pages/home.js')).homePage(runtime);
  if (route.target === 'page' || route.target === 'connections')
    return (await import('./pages/endpoint.js')).servePage(invocation, request, route.target);
  const caller = await authenticate(invocation, claims, request.headers.get('authorization'));
  if ('status' in caller) return caller;
  audit(invocation, { caller });
  const admitted = await admit(
    invocation,
    caller,
    route.target === 'staff' ? route.api : undefined,
    route.target === 'mcp' ? (denied, denial) => refuseMcp(denied, request, denial) : undefined,
  );
  if ('status' in admitted) return admitted;
  const liveToken = (): string | undefined =>
    /^(?:bearer +)?(\S+)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
  const signedIn = { ...admitted, liveToken };
  if (route.target === 'staff') return (await staffEndpoints[route.api.name]())(signedIn, request);
  if (route.target === 'mcp') return serveMcp(signedIn, request);
  if (route.target === 'rpc') return (await import('./surfaces/rpc/endpoint.js')).serveRpc(signedIn, request);
  const rest = await import('./surfaces/rest/endpoint.js');
  return route.target === 'rest'
    ? rest.serveOperation(signedIn, route.entry, request)
    : rest.serveTask(signedIn, request);
}

/** What a route tells the audit trail. A request's own path is left out, as it can hold input or a ticket. */
function routeFacts(route: Route): Facts {
  const method = `${route.method} ${route.path}`;
  if (route.target === 'rest') return { method, surface: 'rest', call: { entry: route.entry, input: undefined } };
  return { method, surface: route.target === 'task' || route.target === 'staff' ? 'rest' : route.target };
}

function decoded(parameters: Readonly<Record<string, string>>): Record<string, string> | undefined {
  try {
    return Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, decodeURIComponent(value)]));
  } catch {
    return undefined;
  }
}

/** Hosts an app anywhere: it takes plain requests, opens no socket and knows nothing of AWS. */
export function createServer(app: App, deployment: Deployment, services: Services = {}): Server {
  const runtime = createRuntime(app, deployment, services);
  const { limits } = runtime.catalog;
  const find = createRouter(routesOf(runtime.catalog, deployment));
  const origins = new Set([deployment.origin, ...(app.allowedOrigins ?? []), ...(deployment.allowedOrigins ?? [])]);

  async function answer(
    invocation: Invocation,
    request: HttpRequest,
    headers: Map<string, string>,
    claims: Parameters<Server['handle']>[1],
  ): Promise<HttpResponse> {
    const origin = headers.get('origin');
    if (origin !== undefined && !origins.has(origin)) {
      reportRefusal(invocation, 403, 'The origin is not in allowedOrigins.');
      return refuse(invocation, problems.forbidden(`The origin ${quote(origin)} is not in allowedOrigins.`));
    }
    const { method, url, body = '' } = request;
    const [path = ''] = url.split('?', 1);
    const match = find(method, path.replace(/(?<=.)\/$/, ''));
    // A `{proxy+}` route exists only to catch a closing slash, which has been removed by now, so a match means an
    // unknown path. Pages are the exception: they accept any ending.
    if (!match || (match.route.path.endsWith('+}') && !['page', 'connections'].includes(match.route.target)))
      return refuse(invocation, problems.notFound(`There is no route ${quote(`${method} ${path}`)}.`));
    audit(invocation, routeFacts(match.route));
    const parameters = decoded(match.parameters);
    if (!parameters)
      return refuse(invocation, problems.validationFailed('The path is not valid percent-encoding. Write % as %25.'));
    const response = await dispatch(
      invocation,
      match.route,
      { method, parameters, query: url.slice(path.length + 1), headers, body, sourceIp: request.sourceIp },
      claims,
    );
    // The pipeline has checked a result's size. This check covers other responses, such as one that echoes a huge id.
    return fits(response.body, limits.responseBytes + 8192) ? response : refuse(invocation, tooLarge());
  }

  return {
    runtime,
    async handle(request, claims, { deadline = Infinity, requestId, refusal } = {}) {
      const headers = headersOf(request);
      const correlationId = correlationIdOf(headers);
      const invocation = {
        runtime,
        correlationId,
        trace: traceContextOf(headers.get('traceparent'), headers.get('tracestate')),
        hostRequestId: requestId,
        sourceIp: request.sourceIp,
        deadline: Math.min(deadline, Date.now() + limits.requestSeconds * 1000),
      };
      function respond(own: Invocation): Promise<HttpResponse> {
        audit(own, { method: request.method });
        const answering = refusal === undefined ? answer(own, request, headers, claims) : forbid(own, refusal);
        return answering.catch((error: unknown) => {
          reportException(own, error);
          return refuse(own, failed(error).problem);
        });
      }
      const response = await (app.audit ? (await auditTrail()).auditRequest(invocation, respond) : respond(invocation));
      return {
        ...response,
        body: wellFormedBody(response),
        headers: { 'cache-control': 'no-store', ...response.headers, 'x-correlation-id': correlationId },
      };
    },
  };
}
