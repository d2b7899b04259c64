/** What the local issuer needs to know. What is read at each sign-in, such as `roles`, may be a getter. */
export interface IssuerOptions {
  readonly origin: string;
  /** The name of the service, for the login page. Default: its MCP URL. */
  readonly service?: string;
  /** The MCP URL, which is the audience of every access token. */
  readonly resource: string;
  readonly baseScope: string;
  readonly scopes: readonly string[];
  /** The scopes that only the staff's client is granted. */
  readonly staffScopes?: readonly string[];
  /** The roles that the login page offers. */
  readonly roles: readonly string[];
  /** The claim that names a tenant, if the app has tenants. */
  readonly tenantClaim?: string;
  readonly dataDirectory: string;
  /** How long the access token of a login lasts. Default: an hour. */
  readonly tokenSeconds?: number;
  /** Fetches Client ID Metadata Documents. Its second argument carries the guard against private addresses. */
  readonly fetch?: typeof fetch;
  /** False leaves `iss` off the redirect (RFC 9207), which an RFC 8414 document at another origin depends on. */
  readonly issuerOnRedirect?: boolean;
}

/** Where the issuer is mounted on the gateway's port. */
export const issuerPath = '/issuer';

/** How long things last, in seconds. */
export const lifetimes = { token: 3600, mintedToken: 12 * 3600, login: 3600, grant: 30 * 86_400 } as const;
