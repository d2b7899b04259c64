import { objectOf, own, type JsonObject } from '../../json/values.js';
import { isBound, type Decisions } from './bindings.js';
import { isSwagger, listOf, resolved, textOf } from './reading/document.js';
import type { DocumentedOperation } from './operations.js';
import { isSecureUrl } from '../../core/urls.js';

/** A server's URL. A variable that is bound stays as it is, as its default would serve every caller. */
function withDefaults({ url, variables }: JsonObject, decisions: Decisions): string {
  return textOf(url).replace(/\{([^{}]+)\}/g, (placeholder, name: string) => {
    const value = isBound(decisions, name) ? undefined : objectOf(own(objectOf(variables), name)).default;
    return typeof value === 'string' || typeof value === 'number' ? String(value) : placeholder;
  });
}

/** Whether a URL can be a connection's base URL. */
export const isBaseUrl = (url: string): boolean => isSecureUrl(url) && !/[?#{}]/.test(url);

/** The URLs of an operation's servers, with the defaults of their variables. Failing those, one that is relative or empty. */
export function serversOf(
  document: JsonObject,
  { fields, pathFields }: DocumentedOperation,
  decisions: Decisions,
): string[] {
  const schemes = listOf(document.schemes).length > 0 ? listOf(document.schemes).map(textOf) : ['https'];
  // Some documents put a scheme before the host, or no slash before the path, which would then lengthen the host's name.
  const host = textOf(document.host).replace(/^https?:\/\/|\/$/g, '');
  const basePath = textOf(document.basePath).replace(/^\/?/, '/');
  const servers = [fields, pathFields, document].map((one) => listOf(one.servers)).find((list) => list.length > 0);
  const urls = isSwagger(document)
    ? schemes.map((scheme) => (host ? `${scheme}://${host}${basePath}` : basePath))
    : (servers ?? []).map((server) => withDefaults(resolved(document, server), decisions));
  return (urls.some(isBaseUrl) ? urls.filter(isBaseUrl) : [urls[0] ?? '']).map((url) => url.replace(/\/$/, ''));
}
