import type { IncomingMessage, ServerResponse } from 'node:http';
import type { JWK } from 'jose';
import { paths } from '../../../catalog/catalog.js';
import { isObject } from '../../../json/values.js';
import { configurationOf } from './configuration.js';
import { createLogin } from './login.js';
import { issuerPath, type IssuerOptions } from './options.js';
import { createRecords } from './records.js';

/** RFC 8414 puts the well-known part before the issuer's path, so this one lies outside the mount. */
export const metadataPath = paths.issuerMetadata + issuerPath;

/** Imports oidc-provider without its warning about Node 20, on which this project's tests show that it works. */
async function importQuietly(): Promise<typeof import('oidc-provider')> {
  const { warn } = console;
  console.warn = (...parts: unknown[]) => {
    if (!String(parts[0]).includes('oidc-provider WARNING: Unsupported runtime')) warn(...parts);
  };
  try {
    return await import('oidc-provider');
  } finally {
    console.warn = warn;
  }
}

/**
 * The `prompt` of a sign-in, as oidc-provider needs it. The login page always asks for both account and consent, but the
 * library refuses `select_account`, and gives no refresh token unless `consent` was asked for.
 */
function promptFor(asked: string): string {
  if (asked === 'none') return asked;
  const others = asked.split(' ').filter((value) => !['', 'select_account', 'consent'].includes(value));
  return [...others, 'consent'].join(' ');
}

/** Starts oidc-provider with the login page, and gives its request listener. */
export async function createProvider(
  options: IssuerOptions,
  key: JWK,
): Promise<(request: IncomingMessage, response: ServerResponse) => Promise<void>> {
  const { Provider, errors } = await importQuietly();
  const records = createRecords(options.dataDirectory);
  const configuration = configurationOf(options, key, records, errors.InvalidTarget);
  const provider = new Provider(options.origin + issuerPath, configuration);
  provider.on('server_error', (_context, error) => console.error('The local issuer failed:', error));
  provider.use((context, next) => {
    const { prompt = '' } = context.query;
    if (context.path === '/auth' && typeof prompt === 'string')
      context.query = { ...context.query, prompt: promptFor(prompt) };
    return next();
  });
  if (options.issuerOnRedirect === false) {
    provider.use(async (context, next) => {
      await next();
      if (isObject(context.body)) delete context.body.authorization_response_iss_parameter_supported;
      const { location } = context.response.headers;
      if (typeof location !== 'string' || !URL.canParse(location)) return;
      const target = new URL(location);
      target.searchParams.delete('iss');
      context.set('location', target.href);
    });
  }
  const login = createLogin(provider, options, records('Roles'));
  const listener = provider.callback();
  return async (request, response) => {
    const { url = '' } = request;
    request.url = url.startsWith(metadataPath) ? paths.issuerMetadata : url.slice(issuerPath.length);
    // oidc-provider builds its endpoints' URLs from `baseUrl` and the Host header.
    Object.assign(request, { baseUrl: issuerPath });
    request.headers.host = new URL(options.origin).host;
    if (!request.url.startsWith('/login/')) return listener(request, response);
    const { status, headers, body } = await login(request, response);
    response.writeHead(status, headers).end(body);
  };
}
