import type { Claims } from '../core/callers/claims.js';
import { federatedIn } from '../core/callers/federation.js';
import { tenantIn } from '../core/callers/tenant.js';
import { signalOf, type Invocation, type Runtime } from '../pipeline/runtime.js';
import type { RoutedRequest } from '../wire/http.js';
import { cookiesOf, type Cookies } from './cookie.js';
import type { PageClient } from './openid.js';
import { createSealer, type Sealer } from './sealer.js';

/** A browser's request for a page that needs a sign-in. */
export interface PageRequest extends Invocation {
  readonly request: RoutedRequest;
  readonly query: URLSearchParams;
  readonly signal: AbortSignal;
  /** The service's name, as people see it. */
  readonly service: string;
  readonly client: PageClient;
  readonly sealer: Sealer;
  readonly cookies: Cookies;
}

/** The service's name, as people see it. */
export function serviceNameOf({ catalog: { app } }: Runtime): string {
  return app.title ?? app.name;
}

/** The access token that a page asks for, which is the one that an MCP client would. */
function accessTokenOf({ catalog, deployment }: Runtime): PageClient['accessToken'] {
  if (!catalog.needs.pageCaller) return undefined;
  const resource = deployment.origin + catalog.path;
  const { scopePrefix = '', pageAudiences: audiences = [resource] } = deployment;
  return { resource, scope: scopePrefix + catalog.baseScope, audiences };
}

/** The tenant in an ID token, if it can be told. Someone who belongs to no one provider gets a name that no tenant has. */
function visitorsTenant(claims: Claims, { catalog: { app }, deployment }: Runtime): string | undefined {
  const federated = federatedIn(claims, deployment);
  if (federated) return federated.tenant ?? '';
  // An app's function is written for access tokens, so only a claim's name is looked up in an ID token.
  return typeof app.tenant === 'string' ? tenantIn(claims, app, deployment) : undefined;
}

/** Gathers what a page needs. Throws if the deployment cannot sign a visitor in. */
export async function pageRequestOf(invocation: Invocation, request: RoutedRequest): Promise<PageRequest> {
  const { runtime } = invocation;
  const signal = signalOf(invocation);
  const { origin, issuer, pageClientId: clientId } = runtime.deployment;
  if (!origin || !issuer || !clientId) throw new Error('The hosted page needs an issuer and a pageClientId.');
  const sealer = createSealer(origin, await runtime.secretKey(signal));
  const tenantOf: PageClient['tenantOf'] = (claims) => visitorsTenant(claims, runtime);
  return {
    ...invocation,
    request,
    query: new URLSearchParams(request.query),
    signal,
    service: serviceNameOf(runtime),
    client: { origin, issuer, clientId, tenantOf, accessToken: accessTokenOf(runtime) },
    sealer,
    cookies: cookiesOf(request, origin, sealer),
  };
}
