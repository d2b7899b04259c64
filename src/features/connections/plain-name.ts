/** A name without what some server ignores in one, so that `X-Tenant-Id`, `tenant_id` and `tenantID` are the same. */
export function plainName(name: string): string {
  return name
    .normalize('NFKD')
    .toUpperCase()
    .replace(/^X[-_]|[^\p{L}\p{N}]/gu, '');
}
