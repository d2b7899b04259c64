import type { Named } from './bindings.js';
import type { Field } from './parameters.js';

/** The placeholder in `/tenants/{id}` or OData's `/tenants({id})`. */
const afterTenants = /(?<=\/tenan(?:ts?|cy|cies)[/(]'?\{\+?)[^{}+]+(?=\})/gi;

/** Other paths use these names for other things, so they cannot be bound for a whole module. */
const common = /^(id|[gu]uid|name|slug|key|code)$/i;

/** A path and its fields in which `/tenants/{id}` is `/tenants/{tenant_id}`, and the names that stand for a tenant there. */
export function withTenantNames(
  path: string,
  fields: readonly Field[],
): { path: string; fields: Field[]; names: Named[] } {
  const found: readonly string[] = path.match(afterTenants) ?? [];
  function nameFor(name: string): string {
    // Only the style `matrix` sends a placeholder's name.
    const isSent = fields.some(({ parameter }) => parameter.name === name && parameter.style === 'matrix');
    const isFree = !path.includes(`tenant_${name}}`);
    return found.includes(name) && common.test(name) && isFree && !isSent ? `tenant_${name}` : name;
  }
  return {
    path: path.replace(/(?<=\{\+?)[^{}+]+(?=\})/g, nameFor),
    fields: fields.map(({ parameter, ...field }) => ({
      ...field,
      parameter: parameter.in === 'path' ? { ...parameter, name: nameFor(parameter.name) } : parameter,
    })),
    names: found.map((name) => ({ name: nameFor(name), isHeader: false, followsTenants: true })),
  };
}
