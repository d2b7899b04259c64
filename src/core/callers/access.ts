import { isArray, isObject } from '../../json/values.js';

/** Who may call: any signed-in caller, or one with any of `roles` and all of `scopes`. */
export type Access = 'authenticated' | { readonly roles?: readonly string[]; readonly scopes?: readonly string[] };

/** An `Access` in its full form, with both lists present. */
export interface Rule {
  readonly roles: readonly string[];
  readonly scopes: readonly string[];
}

/** The characters of a scope (RFC 6749, section 3.3). */
export const scopeToken = /^[\x21\x23-\x5b\x5d-\x7e]+$/;

/** Reads `access`. Anything doubtful is refused, as a typo here would leave the door open. */
export function ruleOf(access: unknown): Rule {
  if (access === 'authenticated') return { roles: [], scopes: [] };
  const advice = `Write access: 'authenticated', or access: { roles: […], scopes: […] }.`;
  if (!isObject(access) || Object.keys(access).length === 0) throw new Error(`it has no access rule. ${advice}`);
  const rule: { roles: string[]; scopes: string[] } = { roles: [], scopes: [] };
  for (const [key, names] of Object.entries(access)) {
    if (key !== 'roles' && key !== 'scopes') throw new Error(`access has the unknown key "${key}". ${advice}`);
    if (!isArray(names)) throw new Error(`access.${key} is not a list. ${advice}`);
    for (const name of names) {
      if (typeof name !== 'string' || name === '' || (key === 'scopes' && !scopeToken.test(name))) {
        throw new Error(`access.${key} holds ${JSON.stringify(name)}, which is not a valid name.`);
      }
      rule[key].push(name);
    }
  }
  if (rule.roles.length + rule.scopes.length === 0) throw new Error(`access names no role and no scope. ${advice}`);
  if (access.roles && rule.roles.length === 0) {
    throw new Error('access.roles is empty. Name a role, or leave roles out to let every role in.');
  }
  return rule;
}
