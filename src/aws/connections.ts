import { connectionVariable } from '../core/definitions/connection.js';
import type { ConnectionSettings } from '../core/ports.js';
import { AwsError } from './client/client.js';
import type { Environment } from './environment.js';
import { readSecret } from './secrets.js';

/** A secret that has never had a value counts as not found. */
function isEmpty(error: unknown): boolean {
  return error instanceof AwsError && error.type === 'ResourceNotFoundException';
}

/** What the environment says about a connection. The stack names its secret; anywhere else a variable holds it. */
export function connectionSettings(environment: Environment, name: string): ConnectionSettings {
  const [baseUrl, secret, secretId] = (['URL', 'SECRET', 'SECRET_ID'] as const).map((setting) => {
    const value = environment[connectionVariable(name, setting)];
    return value === '' ? undefined : value;
  });
  const traceHeader = environment._X_AMZN_TRACE_ID;
  const region = secretId?.split(':')[3] ?? environment.AWS_REGION ?? '';
  return {
    baseUrl,
    isConfigured: (baseUrl ?? secret ?? secretId) !== undefined,
    headers: traceHeader ? { 'x-amzn-trace-id': traceHeader } : {},
    async readSecret(signal) {
      if (secretId === undefined) return secret;
      return readSecret(environment, secretId, signal).catch((error: unknown) => {
        if (isEmpty(error)) return undefined;
        throw error;
      });
    },
    commandToFill: (value) =>
      secretId === undefined
        ? `export ${connectionVariable(name, 'SECRET')}='${value}'`
        : `aws secretsmanager put-secret-value --region ${region} --secret-id ${secretId} --secret-string '${value}'`,
  };
}
