import { digest } from '../../json/identifiers.js';
import { own } from '../../json/values.js';
import type { Deployment } from '../deployment.js';

/** Who is calling, from a verified token. The token itself is never kept. */
export interface Caller {
  /** `machine` is a client that signed in as itself, with no person behind it. */
  readonly kind: 'person' | 'machine';
  readonly issuer: string;
  readonly subject: string;
  readonly clientId: string | undefined;
  /** Always set in an app with `tenant`, and never in another. */
  readonly tenant?: string;
  readonly roles: readonly string[];
  /** Short names, without the issuer's prefix. */
  readonly scopes: readonly string[];
  readonly claims: Readonly<Record<string, unknown>>;
  hasRole(role: string): boolean;
}

/** A caller as plain data, which is how a task keeps it. */
export type CallerRecord = Omit<Caller, 'kind' | 'hasRole'>;

/** Whether the issuer marks a token as this client's own. The marks are those of Entra ID, Auth0 and, twice, Keycloak. */
function isMarkedAsClients(claims: Caller['claims'], clientId: string | undefined): boolean {
  const { idtyp, gty, preferred_username: name, clientHost } = claims;
  const isServiceAccount = clientId !== undefined && name === `service-account-${clientId.toLowerCase()}`;
  return idtyp === 'app' || gty === 'client-credentials' || isServiceAccount || clientHost !== undefined;
}

/** Whether a token is proven to be a client's own. Only then does it get what `machineClients` grants that client. */
export function isClientsOwnToken({
  subject,
  clientId,
  claims,
}: Pick<Caller, 'subject' | 'clientId' | 'claims'>): boolean {
  if (isMarkedAsClients(claims, clientId)) return true;
  if (clientId === undefined) return false;
  return (claims.scope ?? claims.scp) === undefined || subject === clientId || subject === `${clientId}@clients`;
}

/** Makes a caller of a record, whether that comes from a token or from storage. */
export function createCaller(record: CallerRecord): Caller {
  // A Keycloak service account keeps its name if its client is renamed.
  const isMachine =
    isClientsOwnToken(record) || String(record.claims.preferred_username).startsWith('service-account-');
  return { ...record, kind: isMachine ? 'machine' : 'person', hasRole: (role) => record.roles.includes(role) };
}

/** Whether a caller is a person beyond doubt. One who comes through a client of `machineClients` is not. */
export function isSurelyPerson(
  { kind, clientId = '' }: Caller,
  { machineClients }: Pick<Deployment, 'machineClients'>,
): boolean {
  return kind === 'person' && own(machineClients, clientId) === undefined;
}

/** What people know a caller as, if their token says. It is only for showing. */
export function displayNameOf({ claims, subject }: Caller): string {
  const names = [claims.email, claims.preferred_username, claims.username, claims.name];
  return names.find((name): name is string => typeof name === 'string' && name !== '') ?? subject;
}

/** Stands for one person using one client in one tenant. Runs, sessions and idempotency keys belong to an owner. */
export function ownerOf({ issuer, subject, clientId, tenant }: CallerRecord): string {
  return digest([issuer, subject, clientId ?? null, ...(tenant === undefined ? [] : [tenant])]);
}

/** Stands for one person, whatever their client and tenant. */
export function personOf({ issuer, subject }: Pick<Caller, 'issuer' | 'subject'>): string {
  return digest([issuer, subject]);
}
