// The route table. The stack, the local gateway and the server all read it.
import { issuerMetadata, resourceMetadata } from './auth/resource-metadata.js';
import { paths, type Catalog } from './catalog/catalog.js';
import type { OperationEntry } from './catalog/entry.js';
import type { CatalogHooks, StaffApi } from './catalog/hooks.js';
import type { Deployment } from './core/deployment.js';
import type { Failed } from './core/outcome.js';
import type { CallerInvocation, Invocation } from './pipeline/runtime.js';
import { refuseMcp, serveMcp } from './surfaces/mcp/endpoint.js';
import { json, type HttpResponse, type RoutedRequest } from './wire/http.js';

type Serve<Given> = (invocation: Given, request: RoutedRequest) => HttpResponse | Promise<HttpResponse>;

/** What answers a route, and who may use it: anyone, a caller with a token, or the staff of an API. */
export type Endpoint = {
  /** What the audit trail calls it. */
  readonly surface: string;
} & (
  | { readonly access: 'open'; readonly serve: Serve<Invocation> }
  | {
      readonly access: 'caller' | StaffApi;
      readonly serve: Serve<CallerInvocation>;
      /** The operation that it calls, if there is just one. */
      readonly entry?: OperationEntry;
      /** May turn a caller away in the surface's own form. */
      readonly refuse?: (
        invocation: CallerInvocation,
        request: RoutedRequest,
        denial: Failed,
      ) => Promise<HttpResponse | undefined>;
    }
);

/** One row of the table. `path` is as in an HTTP API's route key. */
export type Route = Endpoint & { readonly method: string; readonly path: string };

/** What a feature adds to the table. Its paths start with `/_`, which no operation's may. */
export interface RouteHooks extends CatalogHooks {
  readonly routes?: readonly Route[];
}

/** A row for each of the methods, which are parted by spaces. */
export function routesAt(methods: string, path: string, endpoint: Endpoint): Route[] {
  return methods.split(' ').map((method) => ({ ...endpoint, method, path }));
}

const open = (surface: string, serve: Serve<Invocation>): Endpoint => ({ access: 'open', surface, serve });
const forCallers = (surface: string, serve: Serve<CallerInvocation>): Endpoint & { access: 'caller' } => ({
  access: 'caller',
  surface,
  serve,
});

const rest = (): Promise<typeof import('./surfaces/rest/endpoint.js')> => import('./surfaces/rest/endpoint.js');

const mcp = { ...forCallers('mcp', serveMcp), refuse: refuseMcp };
const rpc = forCallers('rpc', async (...given) => (await import('./surfaces/rpc/endpoint.js')).serveRpc(...given));
const task = forCallers('rest', async (...given) => (await rest()).serveTask(...given));
const home = open('home', async ({ runtime }) => (await import('./pages/home.js')).homePage(runtime));
const health = open('health', () => json(200, { status: 'ok' }));
const resource = open('resource-metadata', ({ runtime }) => json(200, resourceMetadata(runtime)));
const issuer = open('issuer-metadata', ({ runtime }) => json(200, issuerMetadata(runtime)));
// The page signs its visitor in by itself: a browser's navigation carries no bearer token.
const page = open('page', async (...given) => (await import('./pages/endpoint.js')).servePage(...given));

function restRoutesOf(entry: OperationEntry): Route[] {
  if (!entry.rest) return [];
  const endpoint = forCallers('rest', async (invocation, request) =>
    (await rest()).serveOperation(invocation, entry, request),
  );
  return routesAt(entry.rest.method, entry.rest.path, { ...endpoint, entry });
}

function challengeRoutes(body: string): Route[] {
  const challenge = open('openai-challenge', () => ({ status: 200, headers: { 'content-type': 'text/plain' }, body }));
  return routesAt('GET', '/.well-known/openai-apps-challenge', challenge);
}

/** Every route of an app. */
export function routesOf(catalog: Catalog, deployment: Pick<Deployment, 'issuerMetadata' | 'homePage'>): Route[] {
  const { app, path, rpcPath, operations, needs } = catalog;
  const hooks: readonly RouteHooks[] = catalog.hooks;
  const rows = [
    // A method without a route would get the gateway's 404, where clients need a 401 or a 405.
    routesAt('POST GET DELETE HEAD', path, mcp),
    // A route key cannot end in a slash, so `{proxy+}` is what catches a path with a closing slash.
    routesAt('POST GET DELETE', `${path}/{proxy+}`, mcp),
    rpcPath !== undefined && [...routesAt('POST', rpcPath, rpc), ...routesAt('POST', `${rpcPath}/{proxy+}`, rpc)],
    operations.flatMap(restRoutesOf),
    operations.some((entry) => entry.rest && entry.task) && routesAt('GET DELETE', `${paths.tasks}/{id}`, task),
    deployment.homePage !== false && routesAt('GET', '/', home),
    routesAt('GET', paths.health, health),
    app.openaiAppsChallenge !== undefined && challengeRoutes(app.openaiAppsChallenge),
    routesAt('GET', paths.resourceMetadata, resource),
    routesAt('GET', paths.resourceMetadata + path, resource),
    deployment.issuerMetadata !== undefined && routesAt('GET', paths.issuerMetadata, issuer),
    needs.page && routesAt('GET', paths.pageCallback, page),
    needs.page && routesAt('GET POST', `${paths.page}/{ticket}`, page),
    needs.page && routesAt('GET', `${paths.page}/{ticket}/{proxy+}`, page),
    hooks.flatMap(({ routes = [] }) => routes),
  ];
  return rows.filter((row) => Array.isArray(row)).flat();
}
