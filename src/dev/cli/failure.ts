import type { McpFailure } from '../client/mcp.js';
import { rpcCodes } from '../../wire/rpc-error.js';
import { printable } from './terminal.js';

function adviceOn({ response, error, message }: McpFailure, url: string | undefined): string | undefined {
  const challenge = response.headers['www-authenticate'];
  if (challenge !== undefined) return challenge;
  if (url === undefined) return message.startsWith('The token names no tenant') ? 'Name one with --tenant.' : undefined;
  // Gatehouse answers with a JSON-RPC error or a problem, and both have a code.
  return error.code === undefined && response.status !== 200 ? 'Check --url.' : undefined;
}

/** A request that got no result, as an error that is fit to print. `onBadParams` is the advice for a name that is unknown. */
export function explained(failure: McpFailure, { url }: { readonly url?: string }, onBadParams?: string): Error {
  const { response, error, message } = failure;
  const advice = error.code === rpcCodes.invalidParams ? onBadParams : adviceOn(failure, url);
  const status = response.status === 200 ? '' : `HTTP ${response.status}: `;
  return new Error(printable(`${status}${message}${advice === undefined ? '' : ` (${advice})`}`));
}
