import { createHmac } from 'node:crypto';
import { digest } from '../core/identifier.js';
import type { Run } from '../runs/run.js';
import type { RequestId } from '../wire/json-rpc.js';

/** All that a poll needs to take up a stream, which no instance remembers. */
export interface Position {
  /** What the stream's request is waiting for: a call's result, a new task, or a task's result. */
  readonly awaits: 'call' | 'task' | 'result';
  readonly requestId: RequestId;
  readonly progressToken?: string | number;
  /** The last of the run's notices and questions that the client has. */
  readonly sequence: number;
}

/** The id of a stream's last event. It resumes nothing. */
export const lastEventId = 'end';

function signature({ id, secret }: Run, body: string): string {
  return createHmac('sha256', secret).update(`${id}.${body}`).digest('base64url');
}

/** An event id. It is signed, so that an altered one is refused. */
export function eventIdFor(run: Run, position: Position): string {
  const body = Buffer.from(JSON.stringify(position)).toString('base64url');
  return `${run.id}.${body}.${signature(run, body)}`;
}

/** The run that an event id claims to be of. */
export function runIdIn(eventId: string): string {
  return eventId.split('.', 1)[0] ?? '';
}

/** The position in an event id, if this run gave it out. */
export function positionIn(eventId: string, run: Run): Position | undefined {
  const body = eventId.split('.')[1] ?? '';
  // Comparing digests gives nothing away by its timing.
  if (digest(eventId) !== digest(`${run.id}.${body}.${signature(run, body)}`)) return undefined;
  return JSON.parse(Buffer.from(body, 'base64url').toString()) as Position;
}
