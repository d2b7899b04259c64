import type { ViewCsp } from '../../../core/definitions/view.js';
import { isArray, objectOf } from '../../../json/values.js';
import { isCspOrigin } from '../../../features/views/settings.js';

/** The content security policy that MCP Apps has a host enforce on a view that declares this `csp`. */
export function sandboxPolicy(csp: unknown): string {
  const declared = (key: keyof ViewCsp, otherwise = ''): string => {
    const origins = objectOf(csp)[key];
    return (isArray(origins) ? origins : []).filter(isCspOrigin).join(' ') || otherwise;
  };
  const resources = declared('resourceDomains');
  return [
    `default-src 'none'`,
    `script-src 'unsafe-inline' ${resources}`,
    `style-src 'unsafe-inline' ${resources}`,
    `img-src data: ${resources}`,
    `media-src data: ${resources}`,
    `font-src ${declared('resourceDomains', `'none'`)}`,
    `connect-src ${declared('connectDomains', `'none'`)}`,
    `frame-src ${declared('frameDomains', `'none'`)}`,
    `base-uri ${declared('baseUriDomains', `'self'`)}`,
    `form-action 'none'`,
    'frame-ancestors http://127.0.0.1:*',
  ].join('; ');
}
