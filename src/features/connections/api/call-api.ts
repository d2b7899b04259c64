import type { ConnectionClient } from '../../../core/definitions/connection.js';
import type { Content } from '../../../core/content.js';
import { settled } from './bound.js';
import { argumentsOf, type ApiEndpoint } from './endpoint.js';
import { requestOf } from './request.js';
import { resultOf, type ApiResult } from './result.js';

/**
 * Sends an operation's input to one endpoint of an API, and throws a problem for an answer that is a failure. Where `accept`
 * asks for no JSON, bytes come back as a block of content alone, which an operation with `output` cannot return.
 */
export async function callApi(
  connection: ConnectionClient,
  input: unknown,
  endpoint: ApiEndpoint,
): Promise<ApiResult | Content<never>> {
  const all = settled(endpoint, argumentsOf(endpoint, input));
  const { path, ...request } = requestOf(endpoint, all);
  const response = await connection.fetch(path, { ...request, isStep: true });
  return resultOf(response, { endpoint, all, path });
}

export type { ApiResult };
