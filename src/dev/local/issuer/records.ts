import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Adapter, AdapterPayload } from 'oidc-provider';

interface Stored {
  readonly payload: AdapterPayload;
  readonly expiresAt?: number;
}

function read(file: string): Map<string, Stored> {
  try {
    return new Map(existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as [string, Stored][]) : []);
  } catch (cause) {
    throw new Error(`${file} cannot be read. Delete it, and let your clients register again.`, { cause });
  }
}

/** The issuer's storage. It is a file because clients keep their registration and refresh token across our restarts. */
export function createRecords(directory: string): (model: string) => Adapter {
  const file = join(directory, 'issuer-records.json');
  const records = read(file);
  const lapsed = ({ expiresAt = Infinity }: Stored): boolean => expiresAt <= Date.now();
  const save = (drop: (record: Stored, key: string) => boolean = () => false): Promise<void> => {
    for (const [key, record] of records) if (lapsed(record) || drop(record, key)) records.delete(key);
    writeFileSync(`${file}.${process.pid}`, JSON.stringify([...records]), { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
    return Promise.resolve();
  };
  const nothing = (): Promise<undefined> => Promise.resolve(undefined);
  return (model) => ({
    upsert(id, payload, seconds) {
      // With no session, every sign-in shows the login page, where one can pick another subject or other roles.
      if (model === 'Session') return nothing();
      records.set(`${model}:${id}`, { payload, expiresAt: seconds ? Date.now() + seconds * 1000 : undefined });
      return save();
    },
    find(id) {
      const record = records.get(`${model}:${id}`);
      return Promise.resolve(record && !lapsed(record) ? record.payload : undefined);
    },
    findByUid: nothing,
    findByUserCode: nothing,
    consume(id) {
      const record = records.get(`${model}:${id}`);
      if (record) record.payload.consumed = Math.floor(Date.now() / 1000);
      return save();
    },
    // A login's record is kept until it expires, so that posting its form twice, or going back to it, still works.
    destroy: (id) => (model === 'Interaction' ? nothing() : save((_, key) => key === `${model}:${id}`)),
    revokeByGrantId: (id) => save(({ payload }, key) => key.startsWith(`${model}:`) && payload.grantId === id),
  });
}
