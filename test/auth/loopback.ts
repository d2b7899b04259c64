import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createIssuer, type IssuerOptions } from '../../src/dev/local/issuer/issuer.js';

/** An HTTP server on a free loopback port. */
export async function listen(listener: RequestListener) {
  const server = createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
  };
}

/** The local issuer with no gateway beside it. */
export async function startIssuer(extra: Partial<IssuerOptions> = {}) {
  const dataDirectory = mkdtempSync(join(tmpdir(), 'gatehouse-issuer-'));
  const state = { down: false, requests: 0 };
  const { origin, close } = await listen((request, response) => {
    state.requests += 1;
    if (!state.down && issuer.handles(request.url!.split('?')[0]!)) issuer.serve(request, response);
    else response.writeHead(state.down ? 503 : 404).end();
  });
  const resource = `${origin}/mcp`;
  const options = {
    origin,
    resource,
    baseScope: 'mcp:tools',
    scopes: ['system:read'],
    roles: ['operator'],
    dataDirectory,
    ...extra,
  };
  let issuer = await createIssuer(options);
  return {
    ...options,
    state,
    url: issuer.url,
    pageClientId: issuer.pageClientId,
    mint: (...given: Parameters<typeof issuer.mint>) => issuer.mint(...given),
    async restart({ newKey = false } = {}) {
      if (newKey) rmSync(join(dataDirectory, 'issuer-key.json'));
      issuer = await createIssuer(options);
    },
    async close() {
      await close();
      rmSync(dataDirectory, { recursive: true, force: true });
    },
  };
}
