import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../../src/aws/environment.js';
import { createHandler } from '../../src/aws/handler.js';
import { catalogOf } from '../../src/app.js';
import { manifestOf } from '../../src/manifest.js';
import type { App } from '../../src/core/definitions/app.js';
import { admit } from '../../src/dev/local/gateway/claims.js';
import { createGateway } from '../../src/dev/local/gateway/gateway.js';
import { CallError } from '../../src/dev/testing/call-error.js';
import { createTestCaller, type TestCaller } from '../../src/dev/testing/caller.js';
import { headersOf, type HttpRequest } from '../../src/wire/http.js';
import type { ProblemDetails } from '../../src/wire/problem-details.js';
import { recording } from './telemetry.js';

export const surfaces = ['mcp', 'rpc', 'rest'] as const;

/** The problem that a call ends in. */
export const problemOf = (call: Promise<unknown>): Promise<ProblemDetails> =>
  call.then(
    (data) => Promise.reject(new Error(`The call succeeded: ${JSON.stringify(data)}`)),
    (error) => (error instanceof CallError ? error.problem : Promise.reject(error)),
  );

/** How each call ended: `ok`, or its problem's code. */
export const endings = (calls: Promise<unknown>[]): Promise<string[]> =>
  Promise.all(
    calls.map((call) =>
      call.then(
        () => 'ok',
        (error) => (error instanceof CallError ? error.problem.code : Promise.reject(error)),
      ),
    ),
  );

/** Calls through the gateway, with every role and scope of the app. */
function callerOf<A extends App>(app: A, invoke: (event: string) => Promise<string>, sub: string): TestCaller<A> {
  const catalog = catalogOf(app);
  const roles = catalog.operations.flatMap(({ rule }) => rule.roles);
  const claims = { iss: 'https://issuer.test', sub, client_id: 'test', scope: catalog.scopes.join(' '), roles };
  const gateway = createGateway({
    manifest: manifestOf(app),
    authorizer: async () => admit(claims),
    invoke,
    onFailure: () => undefined,
  });
  async function send(request: HttpRequest) {
    const { status, headers, body } = await gateway({
      ...request,
      headers: Object.fromEntries([...headersOf(request)].map(([name, value]) => [name, [value]])),
      body: Buffer.from(request.body ?? ''),
    });
    return { status, headers: Object.fromEntries(headersOf({ ...request, headers })), body: body.toString() };
  }
  return createTestCaller({ catalog, send }, () => undefined);
}

interface Invocation {
  readonly sub?: string;
  /** What Lambda says is left. The handler keeps 500 ms of it back. */
  readonly remainingMs?: number;
}

/** The Lambda handler in this process, on an environment that the test chooses. */
export function startHandler<A extends App>(app: A, environment: Environment) {
  const { telemetry, logs } = recording();
  const handler = createHandler(app, { environment, telemetry });
  const as = ({ sub = 'ada', remainingMs = 29_000 }: Invocation = {}) =>
    callerOf(
      app,
      async (event) =>
        JSON.stringify(await handler(JSON.parse(event), { getRemainingTimeInMillis: () => remainingMs })),
      sub,
    );
  return { as, logs };
}

const host = `
  const { handler } = await import(process.argv[1]);
  process.on('message', async ({ id, event, remainingMs }) =>
    process.send({ id, result: await handler(JSON.parse(event), { getRemainingTimeInMillis: () => remainingMs }) }));
  process.on('disconnect', () => process.exit());
  process.send('ready');`;

/** A built bundle of the app in a process of its own. */
export async function startProcess<A extends App>(app: A, file: string, environment: Environment) {
  const child: ChildProcess = spawn(process.execPath, ['--input-type=module', '-e', host, pathToFileURL(file).href], {
    env: { ...process.env, POWERTOOLS_TRACE_ENABLED: 'false', POWERTOOLS_LOG_LEVEL: 'ERROR', ...environment },
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = once(child, 'exit');
  const dead = () => exited.then(() => Promise.reject(new Error('The process has ended.')));
  await Promise.race([once(child, 'message'), dead()]);
  const waiting: ((result: string) => void)[] = [];
  child.on('message', ({ id, result }: any) => waiting[id]!(JSON.stringify(result)));
  const as = ({ sub = 'ada', remainingMs = 29_000 }: Invocation = {}) =>
    callerOf(
      app,
      (event) =>
        Promise.race([
          new Promise<string>((resolve) => child.send({ id: waiting.push(resolve) - 1, event, remainingMs })),
          dead(),
        ]),
      sub,
    );
  return { as, kill: () => (child.kill('SIGKILL'), exited) };
}
