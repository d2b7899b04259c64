import type { Connection, Connections } from '../../core/connection.js';
import { objectOf } from '../../json/values.js';

/** Throws if one of an operation's connections cannot serve it. */
export function checkConnections(connections: Connections, isTask: boolean): void {
  for (const [key, connection] of Object.entries(connections)) {
    if (objectOf(connection).kind !== 'connection') throw new Error(`connections.${key} is not from defineConnection.`);
    if (isTask && connection.auth.kind === 'exchange') {
      throw new Error(
        `a task cannot use the connection "${connection.name}". An exchange needs the caller's live token, which is ` +
          `never stored, so the worker has none. Remove task, or use the kind 'user' or 'client'.`,
      );
    }
  }
}

/** The distinct connections of some definitions, by name. Throws if two have the same name. */
export function connectionsIn(entries: readonly { readonly connections?: Connections }[]): Map<string, Connection> {
  const byName = new Map<string, Connection>();
  for (const connection of entries.flatMap(({ connections = {} }) => Object.values(connections))) {
    if ((byName.get(connection.name) ?? connection) !== connection)
      throw new Error(`Two connections have the name "${connection.name}". Define it once, or rename one.`);
    byName.set(connection.name, connection);
  }
  return byName;
}

/** Whether a definition acts as its caller somewhere, and so may have to ask for their consent. */
export function needsConsent({ connections }: { readonly connections?: Connections }): boolean {
  return connections !== undefined && Object.values(connections).some(({ auth }) => auth.kind === 'user');
}
