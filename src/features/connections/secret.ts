import type { ConnectionAuth } from '../../core/definitions/connection.js';
import { objectOf, tryParse } from '../../json/values.js';
import type { Runtime } from '../../pipeline/runtime.js';
import { cached } from '../../core/cache.js';
import { notSetUp, type Target } from './target.js';

/** How long an instance keeps a secret, and so how soon a new value is in use everywhere. */
const cachedMs = 60_000;

/** A rejected secret is read again at once, but no more often than this, so that a wrong one costs few reads. */
const rereadMs = 5000;

interface Cached {
  readonly text: string;
  readonly readAt: number;
  readonly rereadAt: number;
}

const cacheOf = cached<Runtime, Map<string, Cached>>(() => new Map());

function commandFor({ connection: { auth }, settings }: Target): string {
  return settings.commandToFill(secretFormOf(auth));
}

/** What a connection's secret looks like, with placeholders. */
export function secretFormOf(auth: ConnectionAuth): string {
  const formOf = (place: object): string => ('basic' in place ? 'USER:PASSWORD' : 'KEY');
  const keys = Object.entries(('keys' in auth ? auth.keys : undefined) ?? {});
  const members = Object.fromEntries(keys.map(([name, place]) => [name, formOf(place)]));
  if (auth.kind === 'none' || auth.kind === 'secret') return keys.length > 0 ? JSON.stringify(members) : formOf(auth);
  if (auth.clientId && keys.length === 0) return 'CLIENT_SECRET';
  return JSON.stringify({ clientId: auth.clientId ? undefined : 'ID', clientSecret: 'SECRET', ...members });
}

/** The problem for a secret that cannot be used, with the command that sets it. */
export function badSecret(target: Target, fault: string): Error {
  const { name } = target.connection;
  return notSetUp(target, `The secret of the connection "${name}" ${fault}. Set it with: ${commandFor(target)}`);
}

/** A connection's secret. `wasRejected` says that the last one did not work, so it may have been rotated. */
export async function secretOf(target: Target, signal: AbortSignal, wasRejected = false): Promise<string> {
  const { runtime, connection, settings } = target;
  const cache = cacheOf(runtime);
  const last = cache.get(connection.name);
  const now = Date.now();
  if (last && now < (wasRejected ? last.rereadAt + rereadMs : last.readAt + cachedMs)) return last.text;
  const text = (await settings.readSecret(signal))?.trim();
  if (!text) throw badSecret(target, 'has not been filled in');
  cache.set(connection.name, { text, readAt: now, rereadAt: wasRejected && text === last?.text ? now : 0 });
  return text;
}

/** The id and the secret that the service has as an OAuth client. */
export interface ClientIdentity {
  readonly clientId: string;
  readonly clientSecret: string;
}

/** Reads the secret of an OAuth connection: JSON with the client's id and secret, or the client's secret alone. */
export async function clientOf(target: Target, signal: AbortSignal, wasRejected = false): Promise<ClientIdentity> {
  const text = await secretOf(target, signal, wasRejected);
  const given = text.startsWith('{') ? objectOf(tryParse(text)) : { clientSecret: text };
  const { clientId = objectOf(target.connection.auth).clientId, clientSecret } = given;
  if (typeof clientId === 'string' && clientId && typeof clientSecret === 'string' && clientSecret)
    return { clientId, clientSecret };
  throw badSecret(target, 'is not JSON with a clientId and a clientSecret');
}
