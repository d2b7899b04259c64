import type { Caller } from '../../core/callers/caller.js';
import { objectOf, quote } from '../../json/values.js';
import { isPrintable } from './credential.js';
import { plainName } from './plain-name.js';
import { notSetUp, type Target } from './target.js';

/** A request's headers with the connection's. Those that depend on the caller replace the request's, in any spelling. */
export function withConnectionHeaders(target: Target, caller: Caller, own: Headers): [string, string][] {
  const { name: connection, headers = {} } = target.connection;
  if (typeof headers !== 'function') return [...Object.entries(headers), ...own];
  const given = headers(caller);
  // A promise has no entries, so the request would go without its tenant.
  if (Object.prototype.toString.call(given) !== '[object Object]')
    throw notSetUp(target, `The headers of the connection "${connection}" must return a plain object, at once.`);
  const fixed = Object.entries(objectOf(given)).map(([name, value]): [string, string] => {
    // `Headers` drops the spaces at a value's ends, which would turn one tenant into another.
    if (typeof value === 'string' && isPrintable(value) && value === value.trim()) return [name, value];
    throw notSetUp(
      target,
      `Nothing was sent, as the connection "${connection}" has no value for the header ${quote(name)} that is one line ` +
        'of ASCII with no space at an end. A caller has a tenant only in an app with `tenant`.',
    );
  });
  const taken = fixed.map(([name]) => plainName(name));
  return [...[...own].filter(([name]) => !taken.includes(plainName(name))), ...fixed];
}
