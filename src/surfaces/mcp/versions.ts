/** The revisions that Gatehouse speaks, newest first. Being dates, they compare as strings. */
export const versions = ['2026-07-28', '2025-11-25', '2025-06-18', '2025-03-26'] as const;

/** A revision of MCP. */
export type Version = (typeof versions)[number];

/** The revision that this text names, if Gatehouse speaks it. */
export function versionOf(text: unknown): Version | undefined {
  return versions.find((version) => version === text);
}

/** The fields, if the client's revision knows them. Spread it into a message. */
export function since<T extends object>(first: Version, version: Version, fields: T): T | undefined {
  return version >= first ? fields : undefined;
}

/** The error codes that the 2026 revision adds. */
export const mcpCodes = { headerMismatch: -32020, missingCapability: -32021, unsupportedVersion: -32022 } as const;

/** The names in MCP's own namespace, for `_meta` and for extensions. */
export const reserved = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
  tasks: 'io.modelcontextprotocol/tasks',
  views: 'io.modelcontextprotocol/ui',
  skills: 'io.modelcontextprotocol/skills',
  relatedTask: 'io.modelcontextprotocol/related-task',
} as const;
