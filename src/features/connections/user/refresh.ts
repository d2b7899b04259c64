import { backoff, wait } from '../../../time/backoff.js';
import { providerTimeoutMs } from '../oauth/provider.js';
import { requestTokens, type Tokens } from '../oauth/token-request.js';
import { notSetUp } from '../target.js';
import { readGrant, revised, sealTokens, type Grant, type Holder, type UserTarget } from './grants.js';

/** The time for storing what a refresh gave. With the provider's time it fits in the lease. */
const storingMs = 8000;
const leaseMs = providerTimeoutMs + storingMs + 2000;

/** Repeats a write until the signal aborts. The table's own retries can be used up within a second. */
async function writeUntilAborted(write: () => Promise<boolean>, signal: AbortSignal): Promise<boolean> {
  for (;;) {
    try {
      return await write();
    } catch (error) {
      await wait(250, signal).catch(() => Promise.reject(error as Error));
    }
  }
}

/**
 * Refreshes a grant whose lease is held, and gives up the lease. Undefined if the grant is gone, or was replaced meanwhile.
 * It does not stop with its call: the old refresh token may be spent, so the new one must be stored.
 */
async function refresh(target: UserTarget, leased: Grant, old: Tokens, token: string): Promise<Tokens | undefined> {
  const request = requestTokens(target, target.auth, { grant_type: 'refresh_token', refresh_token: token });
  const [answer] = await Promise.allSettled([request]);
  const signal = AbortSignal.timeout(storingMs);
  const table = await target.runtime.table(signal);
  const release = (changes = {}): Promise<boolean> =>
    table.put(revised(leased, { ...changes, refreshingUntil: undefined }), leased.revision);
  if (answer.status === 'rejected') {
    await release();
    throw answer.reason;
  }
  const result = answer.value;
  if (!('error' in result)) {
    const tokens = { ...result, refreshToken: result.refreshToken ?? token, origin: result.origin ?? old.origin };
    const sealedTokens = await sealTokens(target, leased, tokens, signal);
    return (await writeUntilAborted(() => release({ sealedTokens }), signal)) ? tokens : undefined;
  }
  if (result.blames === 'grant') {
    await table.delete(leased, leased.revision);
    target.runtime.telemetry.log('warn', 'grant ended', { connection: target.connection.name, reason: result.error });
    return undefined;
  }
  // The grant is kept, so that it works again once the fault is mended.
  await release();
  throw notSetUp(target, `The token endpoint of ${target.title} refused a refresh with the error ${result.error}.`);
}

/**
 * A holder's tokens, refreshed if they have expired or are the `rejected` ones. Undefined if the holder must consent.
 * A refresh token may work only once, so one instance takes a lease on the grant, and the others wait for what it stores.
 */
export async function currentTokens(
  target: UserTarget,
  holder: Holder,
  signal: AbortSignal,
  rejected?: string,
): Promise<Tokens | undefined> {
  const table = await target.runtime.table(signal);
  for (let looks = 0; ; looks++) {
    const found = await readGrant(target, holder, signal);
    if (!found) return undefined;
    const { grant, tokens } = found;
    if (tokens.accessToken !== rejected && Date.now() < (tokens.renewAt ?? Infinity)) return tokens;
    if (tokens.refreshToken === undefined) {
      await table.delete(grant, grant.revision);
    } else if (Date.now() < (grant.data.refreshingUntil ?? 0)) {
      await wait(backoff({ first: 50, factor: 1.5, longest: 1000 }, looks), signal);
    } else {
      const leased = revised(grant, { refreshingUntil: Date.now() + leaseMs });
      const fresh =
        (await table.put(leased, grant.revision)) && (await refresh(target, leased, tokens, tokens.refreshToken));
      if (fresh) return fresh;
    }
  }
}
