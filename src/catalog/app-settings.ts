import type { App } from '../core/app.js';
import { refuseUnknownKeys } from './known-keys.js';

const appKeys: Record<keyof App, true> = {
  name: true,
  version: true,
  modules: true,
  title: true,
  description: true,
  icons: true,
  websiteUrl: true,
  instructions: true,
  path: true,
  rpc: true,
  middleware: true,
  baseScope: true,
  roleClaims: true,
  tenant: true,
  policy: true,
  operators: true,
  audit: true,
  webhookHosts: true,
  allowedOrigins: true,
  toolNameTransform: true,
  resultText: true,
  includeRequestIds: true,
  openaiAppsChallenge: true,
  includeErrorDetails: true,
  problemTypeBase: true,
  repairArguments: true,
  clientArgumentKeys: true,
  listCacheSeconds: true,
  limits: true,
};

/** Throws on a mistake in an app's own settings. Its features check theirs. */
export function checkSettings(app: App): void {
  refuseUnknownKeys(app, appKeys, 'The app');
  const tenant: unknown = app.tenant;
  if (tenant !== undefined && typeof tenant !== 'function' && (typeof tenant !== 'string' || tenant === ''))
    throw new Error(`tenant is ${JSON.stringify(tenant)}. Give a claim's name, or a function of the claims.`);
  const { name, version, resultText = 'envelope', listCacheSeconds = 0, openaiAppsChallenge: token } = app;
  if (!name || !version) throw new Error('An app needs a name and a version.');
  if (!['envelope', 'bare'].includes(resultText))
    throw new Error(`resultText is "${resultText}". Write 'envelope' or 'bare'.`);
  if (token !== undefined && !/^\S+$/.test(token))
    throw new Error(`openaiAppsChallenge is "${token}". Give the token alone, with no spaces.`);
  if (!Number.isFinite(listCacheSeconds) || listCacheSeconds < 0)
    throw new Error(`listCacheSeconds is ${listCacheSeconds}. Give 0 or more.`);
}
