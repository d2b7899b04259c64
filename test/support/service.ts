import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startLocal } from '../../src/dev/local/service.js';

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
    /** One plain POST, as a script sends it. */
    async call(token: string | undefined, name: string, input = {}) {
      const response = await fetch(local.url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
        body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
      });
      return { status: response.status, headers: response.headers, body: (await response.json()) as any };
    },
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
