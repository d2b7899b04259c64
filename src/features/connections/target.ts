import { connectionVariable, type Connection, type StandIn } from '../../core/definitions/connection.js';
import type { ConnectionSettings } from '../../core/ports.js';
import { isSecureUrl } from '../../core/urls.js';
import type { Runtime } from '../../pipeline/runtime.js';
import { connectionProblems } from './problems.js';

/** A connection in one deployment. */
export interface Target {
  readonly runtime: Runtime;
  readonly connection: Connection;
  /** The connection's name, as people see it. */
  readonly title: string;
  readonly settings: ConnectionSettings;
  readonly baseUrl: URL;
  /** Set if something answers in place of the API, so that there is no credential to get. */
  readonly standIn: StandIn | undefined;
}

/** Applies the deployment's settings to a connection. Throws the problem if they are wrong. */
export async function targetOf(runtime: Runtime, connection: Connection): Promise<Target> {
  const { name, title = name } = connection;
  const settings = await runtime.connectionSettings(name);
  const { baseUrl = connection.baseUrl } = settings;
  if (!isSecureUrl(baseUrl) || /[?#]/.test(baseUrl)) {
    const rule = 'must be HTTPS, or HTTP on loopback, with no user, query or fragment';
    throw connectionProblems.notSetUp(`${connectionVariable(name, 'URL')} ${rule}.`);
  }
  const pretends = runtime.deployment.standInIssuer === true && !settings.isConfigured;
  const standIn = settings.standIn ?? (pretends ? connection.standIn : undefined);
  return { runtime, connection, title, settings, baseUrl: new URL(baseUrl), standIn };
}

/** The problem for a fault in a connection's settings. It is logged too, as the caller is seldom who can mend it. */
export function notSetUp({ runtime, connection }: Target, reason: string): Error {
  runtime.telemetry.log('error', 'connection not set up', { connection: connection.name, reason });
  return connectionProblems.notSetUp(reason);
}
