import type { Caller } from '../core/callers/caller.js';
import { problems } from '../core/problems.js';
import { reportTurnedAway } from '../pipeline/refusal.js';
import { signalOf, type Invocation } from '../pipeline/runtime.js';
import type { HttpResponse } from '../wire/http.js';
import { detailsOf, problemResponse } from '../wire/problem-details.js';
import { signInChallenge } from './challenge.js';
import { callerFrom, type Claims } from './claims.js';

/** The caller of a protected route, or the 401 that turns them away. */
export async function authenticate(
  invocation: Invocation,
  given: Claims | undefined,
  authorization: string | undefined,
): Promise<Caller | HttpResponse> {
  const { runtime, correlationId } = invocation;
  const { catalog, deployment } = runtime;
  const claims =
    deployment.verify && authorization
      ? await (await import('./verify.js')).verifyBearer(deployment, authorization, signalOf(invocation))
      : given;
  const caller = claims ? callerFrom(claims, catalog, deployment) : 'The request has no verified access token.';
  if (typeof caller === 'string') {
    reportTurnedAway(invocation, 401, caller);
    const challenge = signInChallenge(runtime, Boolean(claims ?? authorization));
    return problemResponse(detailsOf(problems.unauthorized(caller), catalog.app, correlationId), {
      'www-authenticate': challenge,
    });
  }
  return caller;
}
