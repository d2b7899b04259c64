// Lambda's side of its Runtime API, for one instance: https://docs.aws.amazon.com/lambda/latest/dg/runtimes-api.html
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import type { Environment } from '../../src/aws/environment.js';
import { functionContext } from '../../src/dev/local/lambda/context.js';

const client = process.env.GATEHOUSE_RUNTIME_CLIENT;
if (!client) throw new Error('Run .ci/build-runtime-client with a folder, and name that in GATEHOUSE_RUNTIME_CLIENT.');

export const traceId = '1-5759e988-bd862e3fe1be46a994272793';

/** Runs `index.handler` under AWS's runtime client. As on Lambda, the process is frozen whenever it asks for an event. */
export async function startInstance(environment: Environment, timeoutMs: number) {
  const runtime = new EventEmitter();
  const ended = new Map<string, { isError: boolean; body: string }>();
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const path = request.url!.replace('/2018-06-01/runtime/', '');
    if (path === 'invocation/next') {
      child.kill('SIGSTOP');
      return void runtime.emit('next', response);
    }
    const [, id = '', how] = path.split('/');
    ended.set(id, { isError: how !== 'response', body: await text(request) });
    response.writeHead(202).end('{"status":"OK"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const AWS_LAMBDA_RUNTIME_API = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const child = spawn(process.execPath, [join(client!, 'node_modules/aws-lambda-ric/index.mjs')], {
    cwd: environment.LAMBDA_TASK_ROOT,
    env: { ...environment, AWS_LAMBDA_RUNTIME_API, _HANDLER: 'index.handler' },
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const exited = once(child, 'close');
  const died = exited.then(() => Promise.reject(new Error(`The runtime client has exited:\n${output}`)));
  const asked = () => Promise.race([once(runtime, 'next') as Promise<[ServerResponse]>, died]);
  let [waiting] = await asked();

  async function invokeNow(event: string): Promise<string> {
    const id = randomUUID();
    const next = asked();
    waiting.writeHead(200, {
      'content-type': 'application/json',
      'lambda-runtime-aws-request-id': id,
      'lambda-runtime-deadline-ms': Date.now() + timeoutMs,
      'lambda-runtime-invoked-function-arn': functionContext().invokedFunctionArn,
      'lambda-runtime-trace-id': `Root=${traceId};Parent=53995c3f42cd8ad8;Sampled=1`,
    });
    waiting.end(event, () => child.kill('SIGCONT'));
    [waiting] = await next;
    const { isError, body } = ended.get(id)!;
    if (isError) throw new Error(body);
    return body;
  }

  let last: Promise<unknown> = Promise.resolve();
  return {
    pid: child.pid!,
    output: () => output,
    /** Takes and gives JSON. It settles once the instance is frozen again, and waits for any earlier invocation. */
    invoke(event: string) {
      const result = last.then(() => invokeNow(event));
      last = result.catch(() => undefined);
      return result;
    },
    async stop() {
      child.kill('SIGKILL');
      await exited;
      server.close().closeAllConnections();
    },
  };
}
