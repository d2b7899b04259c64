/** The claim that names a tenant in a token for development. `claim` is undefined in an app without tenants. */
export function tenantClaims(claim: string | undefined, tenant: string | undefined): Record<string, string> {
  if (tenant === undefined) return {};
  if (claim === undefined) throw new Error('A tenant was named, but the app has none. Set tenant in defineApp.');
  return { [claim]: tenant };
}
