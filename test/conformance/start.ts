import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { startLocal, type LocalOptions, type LocalService } from '../../src/dev/local/service.js';

/** Serves the fixture's bundle on empty storage. The suite sends no token, so the gateway supplies the caller. */
export async function startFixture(
  options: Pick<LocalOptions, 'port' | 'onOutput'>,
): Promise<Pick<LocalService, 'url' | 'close'>> {
  const dataDirectory = await mkdtemp(join(tmpdir(), 'gatehouse-conformance-'));
  const remove = () => rm(dataDirectory, { recursive: true, force: true });
  const service = await startLocal({
    ...options,
    entry: fileURLToPath(new URL('fixture/handler.ts', import.meta.url)),
    dataDirectory,
    fixedCaller: { sub: 'conformance', client_id: 'conformance' },
  }).catch(async (error: unknown) => {
    await remove();
    throw error;
  });
  return { url: service.url, close: () => service.close().finally(remove) };
}
