import { hostFits, isSecureUrl } from '../../core/urls.js';

/** Whether a path has a `.` or `..` segment, in any spelling that a URL parser or a server might resolve. */
function hasDotSegment(path: string): boolean {
  const plain = path
    .replace(/[\t\n\r]/g, '')
    .replace(/%(25)*2e/gi, '.')
    .replace(/%(25)*(2f|5c)|\\/gi, '/');
  // A server may also cut a segment at a semicolon or a null, and trim its spaces.
  return /(^|\/)\.\.?(%(25)*20)*(\/|;|%(25)*(3b|00)|[^\x21-\uffff]*$)/i.test(plain);
}

/** Whether a URL is the base URL, or under it. */
export function isUnder(base: URL, url: URL): boolean {
  return (
    url.origin === base.origin &&
    isSecureUrl(url.href) &&
    `${url.pathname}/`.startsWith(base.pathname.replace(/\/?$/, '/')) &&
    !hasDotSegment(url.pathname)
  );
}

/** The URL that a handler's path means, or undefined if that is not under the base URL. */
export function addressOf(base: URL, path: string): URL | undefined {
  if (hasDotSegment(path.split(/[?#]/, 1)[0] ?? '') || /^[/\\]{2}/.test(path)) return undefined;
  // A colon alone does not make a whole URL: some APIs have paths such as `contacts:search`.
  const isWhole = /^[a-z][a-z0-9+.-]*:\/\//i.test(path);
  const isBase = /^([?#]|$)/.test(path);
  const text = isWhole
    ? path
    : isBase
      ? base.href + path
      : `${base.href.replace(/\/$/, '')}/${path.replace(/^\//, '')}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  return url && isUnder(base, url) ? url : undefined;
}

/** The origin of a URL from a token response, if its host fits one of the patterns. */
export function allowedOrigin(url: unknown, patterns: readonly string[]): string | undefined {
  if (!isSecureUrl(url)) return undefined;
  const { host, origin } = new URL(url);
  return patterns.some((pattern) => hostFits(pattern, host)) ? origin : undefined;
}
