import { parseJson, UnsafeJson } from '../core/json-text.js';
import type { Limits } from '../core/limits.js';
import { invalidRequest, rpcCodes, RpcError } from './rpc-error.js';

/** Reads a request's body as JSON, whatever its content type says. */
export function readJson(body: string | Uint8Array, limits: Limits): unknown {
  const size = Buffer.byteLength(body);
  if (size > limits.requestBytes) {
    const message = `The body has ${size} bytes, and the limit is ${limits.requestBytes} (limits.requestBytes).`;
    throw new RpcError(rpcCodes.invalidRequest, message, { status: 413 });
  }
  try {
    const text = typeof body === 'string' ? body : new TextDecoder('utf-8', { fatal: true }).decode(body);
    return parseJson(text.trimStart(), limits.nesting);
  } catch (error) {
    if (error instanceof UnsafeJson) throw invalidRequest(error.message);
    // The parser's own message quotes the body, so only its position is repeated.
    const position = /at position \d+/.exec(String(error))?.[0];
    const cause =
      size === 0
        ? 'it is empty'
        : error instanceof SyntaxError
          ? `look ${position ?? 'at its quotes, commas and brackets'}`
          : 'it is not UTF-8';
    throw new RpcError(rpcCodes.parse, `The body is not JSON: ${cause}.`, { status: 400 });
  }
}
