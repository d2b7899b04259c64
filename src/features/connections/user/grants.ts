import { personOf, type Caller } from '../../../core/callers/caller.js';
import type { UserAuth } from '../../../core/definitions/connection.js';
import type { Key } from '../../../core/ports.js';
import { digest } from '../../../json/identifiers.js';
import type { Runtime } from '../../../pipeline/runtime.js';
import { newItem, type ItemOf } from '../../../storage/items.js';
import { seal, unseal } from '../../../storage/seal.js';
import { allowedOrigin } from '../address.js';
import { endpointOf } from '../oauth/provider.js';
import type { Tokens } from '../oauth/token-request.js';
import type { Target } from '../target.js';

/** Whose a grant is: one person's in one tenant, whatever their client. */
export interface Holder {
  readonly person: string;
  readonly tenant?: string;
}

/** A person's consent to one connection, as it is stored. */
export interface GrantRecord {
  readonly connection: string;
  readonly tenant?: string;
  readonly connectedAt: number;
  /** The scopes that were asked for, and those that the provider said it gave. */
  readonly asked: readonly string[];
  readonly granted?: readonly string[];
  /** The digest of the token URL, so that one provider's tokens are never sent to another. */
  readonly provider: string;
  readonly sealedTokens: string;
  /** Until then, one instance has the right to refresh it. */
  readonly refreshingUntil?: number;
}

/** A grant's item. */
export type Grant = ItemOf<GrantRecord>;

/** A connection of the kind `user`, in one deployment. */
export interface UserTarget extends Target {
  readonly auth: UserAuth;
}

/** The holder of the grants that a caller acts with. */
export function holderOf(caller: Caller): Holder {
  return { person: personOf(caller), tenant: caller.tenant };
}

const partitionOf = (person: string): string => `grants#${person}`;

const grantKey = ({ connection }: Target, { person, tenant }: Holder): Key => ({
  partition: partitionOf(person),
  sort: `${connection.name}#${digest(tenant ?? null)}`,
});

/** The connection that a grant's sort key names. Undefined if the text is no such key. */
export const connectionIn = (sort: string): string | undefined => /^([^#]+)#[0-9a-f]{32}$/.exec(sort)?.[1];

const placeOf = ({ partition, sort }: Key): string => `${partition} ${sort}`;

const providerOf = (target: UserTarget): string => digest(endpointOf(target, target.auth.tokenUrl).href);

/** The grant with some fields changed, under a new revision. */
export function revised(grant: Grant, changes: Partial<GrantRecord>): Grant {
  return newItem(grant, { ...grant.data, ...changes });
}

/** Encrypts tokens for one grant's item. They cannot be read from any other. */
export async function sealTokens({ runtime }: Target, key: Key, tokens: Tokens, signal: AbortSignal): Promise<string> {
  return seal(await runtime.secretKey(signal), placeOf(key), tokens);
}

/** A grant's tokens. Undefined if they are another provider's, or the secret key has been replaced. */
export async function tokensOf(target: UserTarget, grant: Grant, signal: AbortSignal): Promise<Tokens | undefined> {
  if (grant.data.provider !== providerOf(target)) return undefined;
  const secret = await target.runtime.secretKey(signal);
  try {
    return unseal(secret, placeOf(grant), grant.data.sealedTokens) as Tokens;
  } catch {
    return undefined;
  }
}

/**
 * A holder's grant, unless they must consent again: it cannot be read, or the connection now asks for more scopes or no
 * longer allows its host.
 */
export async function readGrant(
  target: UserTarget,
  holder: Holder,
  signal: AbortSignal,
): Promise<{ readonly grant: Grant; readonly tokens: Tokens } | undefined> {
  const grant = (await (await target.runtime.table(signal)).get(grantKey(target, holder))) as Grant | undefined;
  if (!grant || !(target.auth.scopes ?? []).every((scope) => grant.data.asked.includes(scope))) return undefined;
  const tokens = await tokensOf(target, grant, signal);
  const isAllowed = tokens?.origin === undefined || allowedOrigin(tokens.origin, target.auth.hostFrom?.allowed ?? []);
  return tokens && isAllowed ? { grant, tokens } : undefined;
}

/** Stores a new consent, in the place of any earlier one. */
export async function saveGrant(
  target: UserTarget,
  holder: Holder,
  tokens: Tokens,
  signal: AbortSignal,
): Promise<void> {
  const key = grantKey(target, holder);
  const data: GrantRecord = {
    connection: target.connection.name,
    tenant: holder.tenant,
    connectedAt: Date.now(),
    asked: target.auth.scopes ?? [],
    granted: tokens.scopes,
    provider: providerOf(target),
    sealedTokens: await sealTokens(target, key, tokens, signal),
  };
  await (await target.runtime.table(signal)).put(newItem(key, data));
}

/** A person's grants, in all of their tenants. */
export async function listGrants(runtime: Runtime, person: string, signal: AbortSignal): Promise<Grant[]> {
  return (await (await runtime.table(signal)).query(partitionOf(person), {})) as Grant[];
}
