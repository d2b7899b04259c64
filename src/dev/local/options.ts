import type { Environment } from '../../aws/environment.js';
import type { Deployment } from '../../core/deployment.js';
import type { JsonObject } from '../../json/values.js';
import type { IssuerOptions } from './issuer/options.js';

/** What to serve, and how the gateway in front of it behaves. */
export interface LocalOptions {
  /** The file that exports `handler`. */
  readonly entry: string;
  /** 0 takes any free port. */
  readonly port: number;
  /** Holds the signing key, the table, the queue and the secret. */
  readonly dataDirectory: string;
  /** Rebuilds when a source file changes, and maps stacks to the sources. */
  readonly watch?: boolean;
  /** More variables for the function. They win over every other. */
  readonly environment?: Environment;
  /** A file of variables for the function, read at each build if it exists. The shell's win over them. */
  readonly envFile?: string;
  /** Gives the function the developer's AWS identity instead of dummy credentials. */
  readonly awsIdentity?: boolean;
  /** With `verify`, the routes get no authorizer. A function is given the origin and the MCP URL. */
  readonly deployment?: Partial<Deployment> | ((origin: string, url: string) => Partial<Deployment>);
  /** False leaves the base scope off the routes. */
  readonly routeScopes?: boolean;
  /** Renames the function's `WWW-Authenticate`, as REST APIs do and HTTP APIs may. */
  readonly renameChallenge?: boolean;
  /** Gives each invocation a new instance. */
  readonly freshInstances?: boolean;
  /** Claims that every request carries, whatever its token. */
  readonly fixedCaller?: Readonly<JsonObject>;
  /** When the gateway gives up with a 503. Default 30,000. */
  readonly timeoutMs?: number;
  /** When an instance that has not answered a request is ended. Default 35,000. */
  readonly functionTimeoutMs?: number;
  /** The same for the worker. Default 15 minutes. */
  readonly workerTimeoutMs?: number;
  readonly issuer?: Partial<IssuerOptions>;
  /** Called with each line that the function writes, and with the gateway's own messages. */
  readonly onOutput?: (line: string) => void;
}

/** A failure as a line of output: its stack if it has one. */
export function describeFailure(error: unknown): string {
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}
