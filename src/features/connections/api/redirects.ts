import type { Problem } from '../../../core/problem.js';
import { clip } from '../../../json/values.js';
import type { ConnectionResponse } from '../answer.js';
import { isHtml, redirection } from './refusal.js';

/** The addresses at which services commonly ask a browser to sign in. */
const signIn =
  /\/\/(log-?in|sign-?in|sso)\.|\/(log[-_]?[io]n|sign[-_]?[io]n|sso|auth|authorize|sessions?\/new)(\.\w+)?\/?$/i;

/** More signs of one, for a whole `Location` that was not followed. Under the base URL, such a path may be a resource. */
const signInElsewhere = /^[^?]*\/(log[-_]?[io]n|sign[-_]?[io]n|sso)\/|[?&](SAMLRequest|response_type)=/i;

/** Where a redirect led or points, without its query, which can hold a token. */
export function destinationOf({ status, headers, redirected, url }: Response): string | undefined {
  const location = status >= 300 && status < 400 ? headers.get('location') : null;
  return (location ?? (redirected ? url : undefined))?.replace(/[?#].*/s, '');
}

/** The problem for a redirect that hides whether a request was taken, or shows that it was not. */
export function redirectProblemOf(response: ConnectionResponse, isWrite: boolean): Problem | undefined {
  const { status, redirectedAsGet = false } = response;
  const destination = destinationOf(response);
  const isRedirect = status >= 300 && status < 400;
  const to = clip(destination ?? 'no address', 300);
  const isPage = response.redirected && isHtml(response);
  const isSignIn =
    signIn.test(destination ?? '') || (isRedirect && signInElsewhere.test(response.headers.get('location') ?? ''));
  if (isSignIn && (isPage || (isWrite && (isRedirect || redirectedAsGet))))
    return redirection(`The API redirected the request to a sign-in page, ${to}, so it has probably not taken it.`);
  if (!isWrite) return undefined;
  // RFC 9110, section 15.4: these three ask for the same request at another address, and a 303 points to its result.
  if ([301, 307, 308].includes(status) && !redirectedAsGet)
    return redirection(`The API did not take the request. It answered ${status}, with a redirect to ${to}.`);
  const isUnsure = redirectedAsGet ? status >= 300 || isPage : isRedirect && status !== 303;
  if (!isUnsure) return undefined;
  return redirection(`The API redirected the request to ${to}, and may or may not have taken it (status ${status}).`);
}
