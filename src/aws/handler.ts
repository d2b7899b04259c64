import type { APIGatewayProxyEventV2, APIGatewayProxyStructuredResultV2, SQSBatchResponse, SQSEvent } from 'aws-lambda';
import { catalogOf } from '../app.js';
import type { App } from '../core/definitions/app.js';
import type { Deployment } from '../core/deployment.js';
import type { Services, Telemetry, Tracer } from '../core/ports.js';
import { objectOf, type JsonObject } from '../json/values.js';
import { cleanupGraceMs } from '../pipeline/context/on-finish.js';
import { serve, type Server } from '../server.js';
import { deploymentOf, variables, type Environment } from './environment.js';
import { decodeEvent, encodeResponse } from './gateway-event.js';
import { partitionOf } from './partitions.js';
import { createPowertools } from './powertools.js';
import { storageServices } from './services.js';

/** What the handler reads of Lambda's context. */
export interface LambdaContext {
  readonly awsRequestId?: string;
  readonly getRemainingTimeInMillis?: () => number;
}

/** The one handler: it serves the gateway's requests, and the queue's messages when deployed as the worker. */
export interface LambdaHandler<A extends App = App> {
  /** Never set. It carries the app's types to `testClient`. */
  readonly types?: { readonly app: A };
  (event: APIGatewayProxyEventV2, context?: LambdaContext): Promise<APIGatewayProxyStructuredResultV2>;
  (event: SQSEvent, context?: LambdaContext): Promise<SQSBatchResponse>;
}

/** Settings of `lambdaHandler` and `awsServices`. */
export interface LambdaOptions {
  /** Replaces Powertools Tracer, which is then not loaded. */
  readonly tracer?: Tracer;
}

/** Time kept back from an invocation, for cleanups, telemetry and the answer. */
const marginMs = cleanupGraceMs + 200;

function isGatewayEvent({ requestContext }: JsonObject): boolean {
  return typeof objectOf(objectOf(requestContext).http).method === 'string';
}

/** What differs between Lambda and a test that runs the handler in its own process. */
interface Host {
  readonly environment: Environment;
  readonly telemetry: Telemetry & { flush?(): Promise<void> };
  /** The part of the deployment that is not in the environment. */
  readonly lists?: Partial<Deployment>;
  /** The table, queue and secret. By default they are those that the environment names. */
  readonly storage?: ReturnType<typeof storageServices>;
}

/** Makes a handler with the given environment and telemetry. `lambdaHandler` gives it Lambda's. */
export function createHandler(
  app: App,
  { environment, telemetry, lists, storage = storageServices(environment) }: Host,
): LambdaHandler {
  const deployment = { ...deploymentOf(environment), ...lists };
  const services = { ...storage, telemetry };
  const firewallSecrets = environment[variables.firewallSecrets];
  // Throws for a wrong module switch at start-up, even where the server must wait for a request to learn its origin.
  const catalog = catalogOf(app, deployment.modules);
  const serverAt = (origin: string): Server => serve(catalog, { ...deployment, origin }, services);
  let server = deployment.origin === undefined ? undefined : serverAt(deployment.origin);
  const region = environment.AWS_REGION ?? 'us-east-1';
  // With no origin configured, the gateway's own address follows from its id. A request's Host is never trusted.
  const gatewayOrigin = (apiId: string): string =>
    `https://${apiId.toLowerCase().replace(/[^a-z0-9-]/g, '') || 'api'}.execute-api.${region}.${partitionOf(region).domain}`;
  let isColdStart = true;

  async function handler(raw: unknown, context: LambdaContext = {}): Promise<unknown> {
    const event = objectOf(raw);
    const deadline = Date.now() + (context.getRemainingTimeInMillis?.() ?? 900_000) - marginMs;
    if (isColdStart) telemetry.measure({ 'mcp.cold.starts.count': 1 });
    isColdStart = false;
    try {
      if (!isGatewayEvent(event)) {
        const { handleQueueEvent, recordsIn } = await import('./queue-event.js');
        const records = recordsIn(event);
        const { runtime } = (server ??= serverAt(gatewayOrigin('')));
        return await handleQueueEvent(records, { runtime, deadline, hostRequestId: context.awsRequestId });
      }
      const { request: given, claims, apiId } = decodeEvent(event);
      const { request, refusal } =
        firewallSecrets === undefined
          ? { request: given }
          : (await import('./firewall.js')).screen(given, firewallSecrets);
      server ??= serverAt(gatewayOrigin(apiId));
      return encodeResponse(
        await server.handle(request, claims, { deadline, requestId: context.awsRequestId, refusal }),
      );
    } finally {
      await telemetry.flush?.();
    }
  }
  return handler as LambdaHandler;
}

/** Powertools. Only a published version, as a canary deploys, has a number and counts its own errors. */
async function telemetryOf(app: App, { tracer }: LambdaOptions): Promise<Host['telemetry']> {
  const telemetry = await createPowertools(app.name, tracer);
  const { AWS_LAMBDA_FUNCTION_NAME: name, AWS_LAMBDA_FUNCTION_VERSION: version = '' } = process.env;
  if (!/^\d+$/.test(version)) return telemetry;
  const { countingVersionErrors } = await import('./version-errors.js');
  return { ...telemetry, ...countingVersionErrors(telemetry, `${name}:${version}`) };
}

/** The deployment's lists, if the stack keeps them in a secret. */
async function listsOf(environment: Environment): Promise<Host['lists']> {
  return variables.lists in environment ? (await import('./secrets.js')).readLists(environment) : undefined;
}

/** Makes the function's handler. It does no I/O and reads no variable until it is started. */
export function lambdaHandler<A extends App = App>(app: A, options: LambdaOptions = {}): LambdaHandler<A> {
  let started: Promise<LambdaHandler> | undefined;
  const start = (): Promise<LambdaHandler> =>
    (started ??= Promise.all([telemetryOf(app, options), listsOf(process.env)]).then(([telemetry, lists]) =>
      createHandler(app, { environment: process.env, telemetry, lists }),
    ));
  const handler = async (event: SQSEvent, context?: LambdaContext): Promise<unknown> => (await start())(event, context);
  // The build and `testClient` read the app from here. The bundle's entry calls `ready` while Lambda initialises.
  return Object.assign(handler as LambdaHandler<A>, { [Symbol.for('gatehouse.handler')]: { app, ready: start } });
}

/** Powertools, the table and the queue, as the environment describes them, for `createServer` in a host of your own. */
export async function awsServices(app: App, options: LambdaOptions = {}): Promise<Services> {
  return { ...storageServices(process.env), telemetry: await createPowertools(app.name, options.tracer) };
}
