import { loopbackRedirects } from './clients.js';

/**
 * Fetches Client ID Metadata Documents. A client that has one does not register in another way when it cannot be
 * fetched, so on a machine that is offline it is given what anyone has as `local-client`: redirects to loopback.
 */
export function fetchingDocuments(fetchOnline: typeof fetch = fetch): typeof fetch {
  return (address, init) =>
    fetchOnline(address, init).catch(() => {
      const { url } = new Request(address);
      return Response.json({
        client_id: url,
        client_name: `${url} (its document could not be fetched)`,
        token_endpoint_auth_method: 'none',
        grant_types: ['authorization_code', 'refresh_token'],
        redirect_uris: loopbackRedirects,
      });
    });
}
