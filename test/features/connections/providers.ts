// Mocks of OAuth providers. Each has the quirks that its provider's documentation or SDK shows, and refuses what that would.
import { createHash, randomUUID } from 'node:crypto';
import { startMock, type Seen } from './mock.js';

export const client = { clientId: '12-ab.apps_x', clientSecret: 'GOCSPX-s3cr_et.0123' };

type Fields = Record<string, any>;

interface Quirks {
  /** Whether an authorization request is one that gets a grant, and one that gets a refresh token too. */
  readonly accepts?: (query: Fields) => boolean;
  readonly isOffline?: (query: Fields) => boolean;
  readonly credentials?: 'body';
  readonly body?: 'json';
  /** Whether a refresh gives no new refresh token. Otherwise each works once. */
  readonly keepsRefreshToken?: boolean;
  readonly give?: (tokens: Fields, isRefresh: boolean) => Response;
  /** Its answers to a dead refresh token, a bad code and a wrong secret, where they are not the standard's. */
  readonly refuse?: () => Response;
  readonly refuseCode?: () => Response;
  readonly refuseClient?: () => Response;
  /** Its answer to a code that was asked for with PKCE, if it refuses that. */
  readonly refusePkce?: () => Response;
  /** The header in which its API takes a bare token, in place of `authorization`. */
  readonly header?: string;
  readonly unauthorized?: () => Response;
}

const hasScope = (scope: string) => (query: Fields) => query.scope.split(' ').includes(scope);

const quirks: Record<string, Quirks> = {
  // It answers with a form even when asked for JSON, as it does behind a proxy that drops the header.
  github: {
    credentials: 'body',
    give: ({ access_token, refresh_token, token_type }) =>
      new Response(new URLSearchParams({ access_token, refresh_token, token_type, scope: 'repo,gist' })),
    refuse: () => Response.json({ error: 'bad_refresh_token' }),
    refuseCode: () => Response.json({ error: 'bad_verification_code' }),
    refuseClient: () => Response.json({ error: 'incorrect_client_credentials' }),
  },
  slack: {
    accepts: (query) => query.user_scope === 'chat:write,search:read' && query.scope === undefined,
    give(tokens, isRefresh) {
      const user = { ...tokens, token_type: 'user' };
      return Response.json({
        ok: true,
        ...(isRefresh ? user : { access_token: 'xoxb', token_type: 'bot', authed_user: user }),
      });
    },
    refuse: () => Response.json({ ok: false, error: 'invalid_refresh_token' }),
    refuseCode: () => Response.json({ ok: false, error: 'invalid_code' }),
    refuseClient: () => Response.json({ ok: false, error: 'bad_client_secret' }),
    // An app may use PKCE only once it has been made a public client, which cannot be undone.
    refusePkce: () => Response.json({ ok: false, error: 'pkce_not_allowed' }),
    unauthorized: () => Response.json({ ok: false, error: 'token_expired' }),
  },
  google: {
    isOffline: (query) => query.access_type === 'offline' && query.prompt === 'consent',
    keepsRefreshToken: true,
  },
  entra: {
    isOffline: hasScope('offline_access'),
    give(tokens) {
      const parts = [{ alg: 'RS256' }, { iss: `https://login.test/${randomUUID()}` }, {}];
      const id_token = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
      return Response.json({ ...tokens, id_token, expires_in: '3599' });
    },
  },
  atlassian: {
    accepts: (query) => query.audience === 'api.atlassian.com',
    isOffline: hasScope('offline_access'),
    credentials: 'body',
    refuse: () =>
      Response.json({ error: 'unauthorized_client', error_description: 'refresh_token is invalid' }, { status: 403 }),
  },
  hubspot: {
    credentials: 'body',
    keepsRefreshToken: true,
    refuse: () =>
      Response.json({ status: 'BAD_REFRESH_TOKEN', message: 'missing or invalid refresh token' }, { status: 400 }),
  },
  shopify: {
    accepts: (query) => query.scope === 'read_orders,read_products',
    credentials: 'body',
    header: 'x-shopify-access-token',
    give: (tokens) => Response.json({ ...tokens, token_type: undefined, scope: 'read_orders,read_products' }),
  },
  salesforce: { keepsRefreshToken: true },
  notion: {
    accepts: (query) => query.owner === 'user',
    isOffline: () => false,
    body: 'json',
    give: ({ access_token }) => Response.json({ access_token, token_type: 'bearer', refresh_token: null }),
  },
};

/** Starts a provider, with its API under `/api`. Its person agrees to everything at once. */
export async function startProvider(name: string) {
  const {
    accepts = () => true,
    isOffline = () => true,
    credentials,
    body,
    keepsRefreshToken,
    ...answers
  } = quirks[name]!;
  const [codes, accessTokens, refreshTokens] = [new Map<string, Fields>(), new Set<string>(), new Set<string>()];
  const issued: string[] = [];
  const issue = (into: Set<string>) => (issued.push(randomUUID()), into.add(issued.at(-1)!), issued.at(-1)!);
  const invalidGrant = () => Response.json({ error: 'invalid_grant' }, { status: 400 });
  const { refuse = invalidGrant, refuseCode = invalidGrant, refusePkce, header } = answers;

  function authorize(query: Fields) {
    const code = randomUUID();
    codes.set(code, query);
    const outcome: Fields = accepts(query) ? { code } : { error: 'invalid_request' };
    return Response.redirect(`${query.redirect_uri}?${new URLSearchParams({ ...outcome, state: query.state })}`, 302);
  }

  function token({ headers, body: text }: Seen) {
    const given: Fields = body === 'json' ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text));
    // None decodes what is in Basic.
    const pair = credentials ? `${given.client_id}:${given.client_secret}` : atob(headers.authorization!.slice(6));
    if (pair !== `${client.clientId}:${client.clientSecret}`)
      return answers.refuseClient?.() ?? Response.json({ error: 'invalid_client' }, { status: 401 });
    const isRefresh = given.grant_type === 'refresh_token';
    const query = codes.get(given.code);
    codes.delete(given.code);
    const challenge = createHash('sha256')
      .update(given.code_verifier ?? '')
      .digest('base64url');
    if (refusePkce && (query?.code_challenge ?? given.code_verifier)) return refusePkce();
    // RFC 9700, section 2.1.1: a verifier must fit its challenge, and is refused if there was none.
    const isProven = query?.code_challenge ? query.code_challenge === challenge : given.code_verifier === undefined;
    if (!isRefresh && !(query && isProven && query.redirect_uri === given.redirect_uri)) return refuseCode();
    if (isRefresh && !refreshTokens[keepsRefreshToken ? 'has' : 'delete'](given.refresh_token)) return refuse();
    const tokens = {
      access_token: issue(accessTokens),
      token_type: 'Bearer',
      ...(instance ? { instance_url: provider.instanceUrl } : { expires_in: 3600 }),
      ...((isRefresh ? !keepsRefreshToken : isOffline(query!)) && { refresh_token: issue(refreshTokens) }),
    };
    return answers.give?.(tokens, isRefresh) ?? Response.json(tokens);
  }

  const api = ({ headers }: Seen) =>
    accessTokens.has(String(header ? headers[header] : /^Bearer (.*)/.exec(headers.authorization ?? '')?.[1]))
      ? new Response(`hello from ${name}`)
      : (answers.unauthorized?.() ?? new Response(null, { status: 401 }));

  const instance = name === 'salesforce' ? await startMock(api) : undefined;
  const mock = await startMock((seen) => {
    const { pathname, searchParams } = new URL(seen.url, mock.url);
    if (pathname === '/auth') return authorize(Object.fromEntries(searchParams));
    return pathname === '/token' ? token(seen) : instance ? new Response(null, { status: 404 }) : api(seen);
  });
  const provider = {
    mock,
    issued,
    instanceUrl: instance?.url,
    expire: () => accessTokens.clear(),
    revoke: () => (accessTokens.clear(), refreshTokens.clear()),
    close: () => Promise.all([mock.close(), instance?.close()]),
  };
  return provider;
}

export const providerNames = Object.keys(quirks);
