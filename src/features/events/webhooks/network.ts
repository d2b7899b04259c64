import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import type { Network } from '../../../core/ports.js';
import type { Runtime } from '../../../pipeline/runtime.js';

const answerBytes = 64 * 1024;

/** A lookup that gives these addresses, so that none can change between its check and the connection. */
function pinnedTo(addresses: readonly string[]): LookupFunction {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return (_host, options, done) => (options.all ? done(null, all) : done(null, all[0]?.address ?? '', all[0]?.family));
}

async function textOf(response: IncomingMessage): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of response) {
    bytes = Buffer.concat([bytes, chunk as Buffer]);
    if (bytes.length >= answerBytes) break;
  }
  return bytes.toString();
}

/** The real network. It uses `node:https`, as `fetch` cannot be told which address to connect to. */
const network: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  async post({ url, addresses, headers, body, signal }) {
    // With no agent, each request has a connection of its own, which is made to an address that was just checked.
    const options = { method: 'POST', headers, signal, agent: false, lookup: pinnedTo(addresses) };
    const request = (url.protocol === 'https:' ? https : http).request(url, options);
    // An error after the answer has begun would otherwise end the process.
    request.on('error', () => undefined).end(body);
    const [response] = (await once(request, 'response')) as [IncomingMessage];
    return { status: response.statusCode ?? 0, body: await textOf(response) };
  },
};

/** The network that the host has given the server, or else the real one. */
export async function networkOf(runtime: Runtime): Promise<Network> {
  return runtime.network ? runtime.network() : network;
}
