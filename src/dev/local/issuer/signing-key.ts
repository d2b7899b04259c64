import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { calculateJwkThumbprint, exportJWK, generateKeyPair, importJWK, type JWK } from 'jose';

async function create(file: string): Promise<void> {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const key = await exportJWK(privateKey);
  const draft = `${file}.${randomUUID()}`;
  await writeFile(draft, JSON.stringify({ ...key, kid: await calculateJwkThumbprint(key), alg: 'RS256', use: 'sig' }), {
    mode: 0o600,
  });
  try {
    // Unlike a rename, a hard link never replaces a file, so two processes that start together end up with the same
    // key.
    await link(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    await rm(draft);
  }
}

/** The issuer's private key, made on first use and kept so that tokens outlive a restart. */
export async function signingKeyIn(directory: string): Promise<JWK> {
  const file = join(directory, 'issuer-key.json');
  await mkdir(directory, { recursive: true });
  if (!existsSync(file)) await create(file);
  const text = await readFile(file, 'utf8');
  try {
    const key = JSON.parse(text) as JWK;
    await importJWK(key, 'RS256');
    return key;
  } catch (cause) {
    throw new Error(`${file} does not hold a signing key. Delete it, and a new one is made.`, { cause });
  }
}
