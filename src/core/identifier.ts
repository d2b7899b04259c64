import { canonicalJson } from './json.js';

// Loading it is a large share of a cold start, and a plain call does not need it.
const crypto = (): typeof import('node:crypto') => process.getBuiltinModule('node:crypto');

/** 128 unguessable bits, safe in a URL or a header. */
export function randomId(): string {
  return crypto().randomBytes(16).toString('hex');
}

/** 128 bits that stand for a JSON value, whatever the order of its keys. Stored keys hold these: never change it. */
export function digest(value: unknown): string {
  return crypto().createHash('sha256').update(canonicalJson(value)).digest('hex').slice(0, 32);
}
