import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLocal } from '../../src/dev/local/service.js';
import { post, toolCall, type Caller } from './mcp.js';

/** Someone's way to a service on loopback. */
const overHttp = (origin: string, token: string | undefined): Caller => ({
  async request({ method, url, headers, body }) {
    const all = { 'content-type': 'application/json', authorization: token && `Bearer ${token}`, ...headers };
    const sent = Object.entries(all).filter(([, value]) => value !== undefined);
    const response = await fetch(origin + url, { method, headers: sent, body } as RequestInit);
    return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
  },
});

/** The built service behind the local gateway, with its output kept. By default it is the reference service. */
export async function startService(options: Partial<Parameters<typeof startLocal>[0]> = {}) {
  const dataDirectory = mkdtempSync(join(tmpdir(), 'gatehouse-sign-in-'));
  const output: string[] = [];
  const local = await startLocal({
    entry: 'src/handler.ts',
    port: 0,
    dataDirectory,
    onOutput: (line) => output.push(line),
    ...options,
  });
  return {
    ...local,
    output,
    as: async (identity?: Parameters<typeof local.token>[0]) => overHttp(local.origin, await local.token(identity)),
    /** One plain POST, as a script sends it. */
    call: (token: string | undefined, name: string, input = {}) =>
      post(overHttp(local.origin, token), new URL(local.url).pathname, toolCall(name, input)),
    async close() {
      await local.close();
      rmSync(dataDirectory, { recursive: true, force: true });
    },
  };
}

export type Service = Awaited<ReturnType<typeof startService>>;

/** Shares one service among the tests of a file or a `describe`. */
export function useService(options: Parameters<typeof startService>[0] = {}): Service {
  const service = {} as Service;
  beforeAll(async () => void Object.assign(service, await startService(options)));
  afterAll(() => service.close());
  return service;
}
