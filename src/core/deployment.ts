/** A client that signs in as itself, by client credentials. */
export interface MachineClient {
  /** Its scopes, for a token that has no scope claim. */
  readonly scopes?: readonly string[];
  /** The roles that it stands for. */
  readonly roles?: readonly string[];
  /** The tenant that it acts for, in an app with `tenant`. It wins over the token's claims. */
  readonly tenant?: string;
}

/** The settings that differ from one deployment of an app to the next. */
export interface Deployment {
  /** Where clients reach the service, such as `https://mcp.example.com`. The OAuth resource is this plus the path. */
  readonly origin: string;
  /** The issuer that clients sign in to. */
  readonly issuer?: string;
  /** Browser origins that may call, besides the app's own `allowedOrigins`. */
  readonly allowedOrigins?: readonly string[];
  /** What the issuer puts before a short scope name. It is added to what clients ask for and removed from tokens. */
  readonly scopePrefix?: string;
  /** Advertises every scope, so that clients never need to step up. `McpService` and `gatehouse dev` do by default. */
  readonly allScopesAtSignIn?: boolean;
  readonly documentationUrl?: string;
  /** Whether `GET /` says what the service is. Default true, but false on your own `httpApi`. */
  readonly homePage?: boolean;
  /** By client id. */
  readonly machineClients?: Readonly<Record<string, MachineClient>>;
  /** Switches modules on or off by name. */
  readonly modules?: Readonly<Record<string, boolean>>;
  /** Serves an RFC 8414 document with these members at our own origin, and points clients to that. @internal */
  readonly issuerMetadata?: Readonly<Record<string, unknown>>;
  /** Verifies bearer tokens here, for routes that have no authorizer. @internal */
  readonly verify?: { readonly audiences: readonly string[] };
  /** Whether the issuer is a pool that the stack made, in which no client may have registered itself. @internal */
  readonly refusesRegisteredClients?: boolean;
  /** The customers' identity providers of a Cognito pool. Each one's name is the tenant of its people. @internal */
  readonly federation?: { readonly userPoolId: string; readonly providers: readonly string[] };
  /** Whether tokens come from the local issuer or from `testClient`, which can name a tenant outright. @internal */
  readonly standInIssuer?: boolean;
  /** The public OAuth client (PKCE) with which the hosted page signs visitors in. @internal */
  readonly pageClientId?: string;
  /** The audiences of an access token that the hosted page gets. By default, the MCP URL. @internal */
  readonly pageAudiences?: readonly string[];
}

/** Exactly what a browser would send as `Origin`. */
export const originPattern = /^[a-z][a-z0-9+.-]*:\/\/[^/?#*\sA-Z]+$/;

/** What to tell someone who wrote something else. */
export const originAdvice = 'Write it in lower case, with no path, slash or *: "https://app.example.com".';

/** Throws unless the text is an origin. */
export function checkOrigin(origin: string): void {
  if (!originPattern.test(origin)) throw new Error(`"${origin}" is not an origin. ${originAdvice}`);
}
