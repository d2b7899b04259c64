// The wire format of the Events extension (SEP-3415, in Beta).
import type { EventEntry } from '../../../catalog/entry.js';
import { cursorOf } from '../cursor.js';
import type { LoggedEvent } from '../log.js';
import type { Ending, WebhookFormat } from '../webhooks/format.js';
import type { Failure } from '../webhooks/send.js';
import { objectOf, tryParse } from '../../../json/values.js';

/** The error codes that the extension adds. */
export const eventCodes = {
  notFound: -32023,
  forbidden: -32024,
  exhausted: -32025,
  unsupported: -32026,
  callback: -32027,
} as const;

/** Each failure of a callback, as `lastError` and `data.reason` name it. */
export const failureReasons: Readonly<Record<Failure, string>> = {
  unreachable: 'connection_refused',
  timeout: 'timeout',
  tls: 'tls_error',
  refused: 'http_4xx',
  'server-error': 'http_5xx',
  'wrong-challenge': 'challenge_failed',
};

const endings: Readonly<Record<Ending, object>> = {
  refused: { code: eventCodes.forbidden, message: 'Access to the event was revoked.' },
  'event-removed': { code: eventCodes.notFound, message: 'The event is no longer served.', data: { kind: 'event' } },
  'input-changed': {
    code: eventCodes.unsupported,
    message: "The event's input has changed, and the subscription's arguments no longer fit it.",
    data: { feature: 'inputSchema', reason: 'schema_changed' },
  },
};

/** An `EventOccurrence`. */
export function occurrenceOf({ name }: EventEntry, { id, at, payload }: LoggedEvent): object {
  return { eventId: id, name, timestamp: new Date(at).toISOString(), data: payload };
}

/** The bodies of the extension's webhooks. */
export const webhookFormat: WebhookFormat = {
  subscriptionHeader: 'x-mcp-subscription-id',
  event: (entry, event, cursor) => ({ ...occurrenceOf(entry, event), cursor: cursorOf(cursor) }),
  gap: (position) => ({ type: 'gap', cursor: cursorOf(position) }),
  ending: (ending) => ({ type: 'terminated', error: endings[ending] }),
  challenge: (challenge) => ({ type: 'verification', challenge }),
  echoIn: (answer) => objectOf(tryParse(answer)).challenge,
};
