import { markup, type Markup } from '../../../pages/html.js';
import type { GrantRecord } from '../user/grants.js';

/** Scopes that providers honour without listing them, or list under another name. */
const unlisted = ['openid', 'profile', 'email', 'offline_access', 'refresh_token', '.default'];

/** A provider may list a scope with or without its API's address, and in a case of its own. */
const nameOf = (scope: string): string => scope.slice(scope.lastIndexOf('/') + 1).toLowerCase();

/** A warning if a grant lacks any of the scopes that its connection now asks for. */
export function scopeWarning(
  title: string,
  wanted: readonly string[],
  { asked, granted = asked }: GrantRecord,
): Markup | undefined {
  const gained = wanted.filter((scope) => !asked.includes(scope));
  if (gained.length > 0)
    return markup`<p class="error">This connection now also needs ${gained.join(', ')}, so it is not in use. Your client gives you a link to connect again when a tool needs it.</p>`;
  const given = [...granted.map(nameOf), ...unlisted];
  const withheld = wanted.filter((scope) => !given.includes(nameOf(scope)));
  if (withheld.length === 0) return undefined;
  return markup`<p class="error">${title} did not list ${withheld.join(', ')} among what you allowed, so some tools may fail. To allow more, remove the connection and connect again.</p>`;
}
