import { cursorOf } from '../cursor.js';
import { poll } from '../poll.js';
import { listingOf } from '../../../schema/origins.js';
import type { HttpResponse } from '../../../wire/http.js';
import { answerList } from '../../../surfaces/mcp/methods/list.js';
import type { McpRequest, Method } from '../../../surfaces/mcp/request.js';
import { eventOf, serveEventCall } from './call.js';
import { occurrenceOf } from './format.js';
import { startOf, wholeParam } from './params.js';
import { deliveryModesOf, subscribeToEvent, unsubscribeFromEvent, unsupportedMode } from './webhooks.js';

const nextPollMs = 10_000;

/** What a poll's response takes besides its events. */
const frameBytes = 2048;

function listEvents(request: McpRequest): HttpResponse {
  const events = [...request.invocation.runtime.catalog.entries.values()].filter((entry) => entry.kind === 'event');
  return answerList(request, 'events', events, ({ name, definition, input, payload }) => ({
    name,
    description: definition.description,
    delivery: deliveryModesOf(request),
    inputSchema: listingOf(input),
    payloadSchema: listingOf(payload),
  }));
}

function pollEvents(request: McpRequest): Promise<HttpResponse> {
  const entry = eventOf(request);
  const most = wholeParam(request, 'maxEvents', 1) ?? Infinity;
  const asked = { ...startOf(request), most, room: request.room - frameBytes };
  return serveEventCall(request, entry, async (listener) => {
    const { events, end, gap, hasMore } = await poll(listener, asked);
    const occurrences = events.map((event) => occurrenceOf(entry, event));
    return { events: occurrences, cursor: cursorOf(end), truncated: gap, hasMore, nextPollMs };
  });
}

/** The methods of the Events extension, by what follows `events/` in their names. */
export const methods = {
  list: listEvents,
  poll: pollEvents,
  subscribe: subscribeToEvent,
  unsubscribe: unsubscribeFromEvent,
  stream: (request) => {
    throw unsupportedMode(request, 'push');
  },
} satisfies Record<string, Method>;
