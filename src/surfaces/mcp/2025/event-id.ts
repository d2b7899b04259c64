import { createHmac } from 'node:crypto';
import { digest, randomId } from '../../../json/identifiers.js';
import { objectOf, tryParse } from '../../../json/values.js';
import { isRunId, type Run } from '../../../runs/run.js';
import type { RequestId } from '../../../wire/json-rpc.js';
import type { Following } from '../request.js';

/** Where a client is in a stream. It travels in the event id, as no instance remembers a stream. */
export interface Position {
  /** What the stream's request is waiting for: a call's result, a new task, or a task's result. */
  readonly awaits: 'call' | 'task' | 'result';
  readonly requestId: RequestId;
  readonly progressToken?: string | number;
  /** The last of the run's notices and questions that the client has. */
  readonly sequence: number;
  /** The last value of progress that it was sent. */
  readonly progress?: number;
  /** Set if it polls only while it has questions. After them it gets the result within one wait, or a pending call. */
  readonly following?: Following;
}

/** What an event id says. Anyone can write one, so trust it only after `isSignedBy`. */
export interface Resumption {
  readonly runId: string;
  readonly position: Position;
  /** When the run leaves the table, in epoch milliseconds. */
  readonly expiresAt: number;
}

/** An id for a stream's last event. It resumes nothing. */
export function lastEventId(): string {
  return `end.${randomId()}`;
}

function signature({ id, secret }: Run, body: string): string {
  return createHmac('sha256', secret).update(`${id}.${body}`).digest('base64url');
}

/**
 * An event id. It is signed, so that an altered one is refused. Each is unique, as MCP requires: a client that sees
 * the same id again takes the stream to be stuck.
 */
export function eventIdFor(run: Run, position: Position): string {
  const content = { ...position, expiresAt: run.expiresAt, unique: randomId().slice(0, 16) };
  const body = Buffer.from(JSON.stringify(content)).toString('base64url');
  return `${run.id}.${body}.${signature(run, body)}`;
}

/** Ends an id that was renewed without its run. It is not signed, and says nothing. */
const renewal = /\.again-[0-9a-f]{16}$/;

/** Another id for the same place in a stream, for when the run cannot be read to sign one. */
export function renewedEventId(eventId: string): string {
  return `${eventId.replace(renewal, '')}.again-${randomId().slice(0, 16)}`;
}

/** Reads an event id, if it has the form of ours. */
export function readEventId(eventId: string): Resumption | undefined {
  const [runId = '', body = ''] = eventId.split('.');
  if (!isRunId(runId)) return undefined;
  const { expiresAt, ...position } = objectOf(tryParse(Buffer.from(body, 'base64url').toString()));
  if (typeof position.requestId !== 'string' && typeof position.requestId !== 'number') return undefined;
  return {
    runId,
    position: position as unknown as Position,
    expiresAt: typeof expiresAt === 'number' ? expiresAt : Infinity,
  };
}

/** Whether this run gave out the event id. */
export function isSignedBy(run: Run, eventId: string): boolean {
  const body = eventId.split('.')[1] ?? '';
  // Digests are compared instead of the ids, so that the time taken reveals nothing of the signature.
  return digest(eventId.replace(renewal, '')) === digest(`${run.id}.${body}.${signature(run, body)}`);
}
