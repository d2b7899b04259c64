import { isObject, objectOf } from '../../../json/values.js';
import { RpcError } from '../../../wire/rpc-error.js';
import type { Message } from '../request.js';
import { mcpCodes, reserved } from '../versions.js';

/** The error for a request that needs capabilities which its client did not declare. */
export function missingCapability(requiredCapabilities: object): RpcError {
  const message = `This needs the client capability ${JSON.stringify(requiredCapabilities)}.`;
  return new RpcError(mcpCodes.missingCapability, message, { status: 400, data: { requiredCapabilities } });
}

function clientNameOf({ meta }: Message): unknown {
  return objectOf(meta['io.modelcontextprotocol/clientInfo']).name;
}

/** Whether the client shows its model only a result's data, and none of the text beside it. */
export function showsOnlyData(request: Message): boolean {
  return clientNameOf(request) === 'claude-code';
}

/** Whether this request declares the tasks extension, and comes from a client that can follow a task. */
export function takesTasks(request: Message): boolean {
  const { meta } = request;
  // Copilot CLI with `--experimental` declares it, but reads a task only from a tool that was listed with the
  // `taskSupport: 'required'` of 2025-11-25. It reports any other as a failure, while the work goes on.
  if (clientNameOf(request) === 'copilot-cli') return false;
  return isObject(objectOf(objectOf(meta[reserved.clientCapabilities]).extensions)[reserved.tasks]);
}

/** Throws unless this request's client takes tasks. */
export function requireTasks(request: Message): void {
  if (!takesTasks(request)) throw missingCapability({ extensions: { [reserved.tasks]: {} } });
}
