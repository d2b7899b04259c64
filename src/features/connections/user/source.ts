import type { Caller } from '../../../core/callers/caller.js';
import type { Connection } from '../../../core/definitions/connection.js';
import type { Problem } from '../../../core/problem.js';
import type { Runtime } from '../../../pipeline/runtime.js';
import { bearer, type CredentialSource } from '../credential.js';
import { connectionProblems } from '../problems.js';
import { clientOf } from '../secret.js';
import { targetOf } from '../target.js';
import { holderOf, type UserTarget } from './grants.js';
import { invite } from './invitations.js';
import { currentTokens } from './refresh.js';

/** A connection in this deployment, if it is of the kind `user` and nothing stands in for it. */
export async function userTargetOf(runtime: Runtime, connection?: Connection): Promise<UserTarget | undefined> {
  if (connection?.auth.kind !== 'user') return undefined;
  const target = await targetOf(runtime, connection);
  return target.standIn ? undefined : { ...target, auth: connection.auth };
}

/** Throws the problem if a consent could not succeed, so that nobody is sent to a page for nothing. */
export async function requireConsentable(target: UserTarget, caller: Caller, signal: AbortSignal): Promise<void> {
  if (caller.kind === 'machine')
    throw connectionProblems.refused(`This acts for a person at ${target.title}, and the token is a machine client's.`);
  await clientOf(target, signal);
}

/** The problem for a caller who has yet to consent, with their link in its text. `why` is its first sentence. */
export async function consentRequired(
  target: UserTarget,
  caller: Caller,
  signal: AbortSignal,
  why: string,
): Promise<Problem> {
  const link = await invite(target, holderOf(caller), signal);
  return connectionProblems.consentRequired(`${why} To connect, the user must open ${link}`, { instance: link });
}

/** The credential of the kind `user`. The handler is under way, so a missing grant is a problem, and no question. */
export function userSource(target: UserTarget, caller: Caller, signal: AbortSignal): CredentialSource {
  return async (rejected) => {
    const tokens = await currentTokens(target, holderOf(caller), signal, rejected?.value);
    if (tokens) return bearer(tokens, target.auth);
    throw await consentRequired(target, caller, signal, `The user's ${target.title} account is no longer connected.`);
  };
}
