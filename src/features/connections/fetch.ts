import type { Connection, ConnectionRequest, OAuth } from '../../core/definitions/connection.js';
import type { MetricName } from '../../core/metrics.js';
import { isProblem } from '../../core/problem.js';
import { objectOf, tryParse } from '../../json/values.js';
import type { CallerInvocation } from '../../pipeline/runtime.js';
import { responseOf, type Answer } from './answer.js';
import type { CredentialSource } from './credential.js';
import { withConnectionHeaders } from './headers.js';
import { keySource, withKeys } from './key.js';
import { isRepeatable } from './retry.js';
import { send, type Outgoing } from './send.js';
import { targetOf, type Target } from './target.js';
import type { CallScope } from '../../pipeline/context/hooks.js';

async function tokenSourceOf(
  target: Target,
  auth: OAuth,
  invocation: CallerInvocation,
  signal: AbortSignal,
): Promise<CredentialSource> {
  if (auth.kind === 'user')
    return (await import('./user/source.js')).userSource({ ...target, auth }, invocation.caller, signal);
  const { clientSource, exchangeSource } = await import('./oauth/held-tokens.js');
  return auth.kind === 'client' ? clientSource(target, auth) : exchangeSource(target, auth, invocation);
}

async function sourceOf(
  target: Target,
  invocation: CallerInvocation,
  signal: AbortSignal,
): Promise<CredentialSource | undefined> {
  const { auth } = target.connection;
  if (auth.kind === 'none' || target.standIn) return undefined;
  if (auth.kind === 'secret') return keySource(target, auth, signal);
  const tokens = await tokenSourceOf(target, auth, invocation, signal);
  return auth.keys ? withKeys(target, auth.keys, signal, tokens) : tokens;
}

async function outgoingOf(
  target: Target,
  { caller, correlationId, deadline, trace }: CallerInvocation,
  path: string,
  request: ConnectionRequest & { readonly signal: AbortSignal },
): Promise<Outgoing> {
  const { settings, baseUrl } = target;
  const { body, signal } = request;
  // `Request` turns every kind of body into bytes, and gives a form its content type.
  const given = new Request(baseUrl, {
    method: request.method?.toUpperCase(),
    headers: request.headers,
    body,
    duplex: 'half',
  });
  const headers = new Headers({ ...settings.headers, ...trace, 'x-correlation-id': correlationId });
  for (const [name, value] of withConnectionHeaders(target, caller, given.headers)) headers.set(name, value);
  for (const name of ['host', 'content-length']) headers.delete(name);
  const { method } = given;
  const { repeatable = isRepeatable(method, headers) } = request;
  const bytes = given.body ? await given.arrayBuffer() : undefined;
  return { path, method, headers, body: bytes, repeatable, caller, signal, deadline };
}

/** Whether the API has turned the credential away, and so has not acted on the request. */
function isRejection({ auth }: Connection, { status, body }: Answer): boolean {
  if (status === 401) return true;
  const errors: readonly unknown[] = ('tokenErrors' in auth ? auth.tokenErrors : undefined) ?? [];
  return errors.length > 0 && errors.includes(objectOf(tryParse(body.toString())).error);
}

async function sendWithCredential(target: Target, outgoing: Outgoing, source?: CredentialSource): Promise<Response> {
  const credential = await source?.();
  const answer = await send(target, outgoing, credential);
  // An API that has redirected a request may have acted on it, whatever it then says.
  const mayRepeat = outgoing.repeatable || !answer.wasRedirected;
  const renewed = mayRepeat && isRejection(target.connection, answer) ? await source?.(credential) : undefined;
  if (!renewed || renewed.value === credential?.value) return responseOf(target.connection, answer, credential);
  return responseOf(target.connection, await send(target, outgoing, renewed), renewed);
}

/** Gives a request its metrics, and a log line if it fails. Neither holds its path, which can hold arguments. */
async function observed(
  { call: { invocation }, logger }: CallScope,
  connection: string,
  work: () => Promise<Response>,
): Promise<Response> {
  const started = process.hrtime.bigint();
  const [ended] = await Promise.allSettled([work()]);
  const durationMs = Math.round(Number(process.hrtime.bigint() - started) / 1e4) / 100;
  const status = ended.status === 'fulfilled' ? ended.value.status : undefined;
  const problem = ended.status === 'rejected' && isProblem(ended.reason) ? ended.reason.slug : undefined;
  // Any other 4xx, such as a 404, is the API at work.
  const success = status !== undefined && status < 500 && status !== 401 && status !== 429;
  const values = { 'mcp.connection.calls.count': 1, 'mcp.connection.duration_ms': durationMs } satisfies Partial<
    Record<MetricName, number>
  >;
  invocation.runtime.telemetry.measure(values, { connection, success: String(success) });
  if (!success) logger.warn('connection failed', { connection, status, problem, duration_ms: durationMs });
  if (ended.status === 'rejected') throw ended.reason;
  return ended.value;
}

/** Backs the `fetch` of a handler's connection. `callSignal` aborts when the call ends. */
export function fetchThrough(
  scope: CallScope,
  connection: Connection,
  callSignal: AbortSignal,
  path: string | URL,
  request: ConnectionRequest = {},
): Promise<Response> {
  const { runtime } = scope.call.invocation;
  // Secrets and tokens are cached for each runtime, so a round uses the instance's own.
  const { base = runtime, persist } = runtime.patience ?? {};
  const invocation = { ...scope.call.invocation, runtime: base };
  const signal = AbortSignal.any(request.signal ? [callSignal, request.signal] : [callSignal]);
  return observed(scope, connection.name, async () => {
    const target = await targetOf(invocation.runtime, connection);
    const outgoing = await outgoingOf(target, invocation, String(path), { ...request, signal });
    const source = await sourceOf(target, invocation, signal);
    // A round outlasts a fault in getting the credential, as the request has not been sent then.
    const patient: typeof source = source && persist && ((rejected) => persist(() => source(rejected), signal));
    return sendWithCredential(target, outgoing, patient ?? source);
  });
}
