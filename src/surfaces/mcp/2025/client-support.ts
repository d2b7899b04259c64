import type { Ability } from '../../../core/definitions/asks.js';
import { hasTasks } from '../identity.js';
import type { McpRequest } from '../request.js';
import type { Version } from '../versions.js';

/** The last revision of the era, and the only one with tasks and SSE polling. */
export const latest: Version = '2025-11-25';

/** Whether the request asks for a task. A revision or a server without tasks must ignore the parameter. */
export function asksForTask({ params, version, invocation }: McpRequest): boolean {
  return (params.task ?? undefined) !== undefined && version === latest && hasTasks(invocation.runtime.catalog);
}

/** Whether the client can follow a run by SSE polling. */
export function canPoll({ version, streams }: Pick<McpRequest, 'version' | 'streams'>): boolean {
  return version === latest && streams;
}

/** What can be asked of a client that has declared these. 2025-06-18 has no polling, but Codex polls once it is sent a form. */
export function askable(
  request: Pick<McpRequest, 'version' | 'streams'>,
  declared: readonly Ability[],
): readonly Ability[] {
  if (canPoll(request)) return declared;
  return request.streams && request.version === '2025-06-18' ? declared.filter((ability) => ability === 'form') : [];
}
