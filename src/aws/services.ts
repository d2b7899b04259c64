import type { Services } from '../core/ports.js';
import type { Environment } from './environment.js';

/** The table, the queue and the secret that an environment names. Each adapter loads when a call first needs it. */
export function storageServices(environment: Environment): Pick<Services, 'table' | 'queue' | 'secretKey'> {
  let secretKey: string | undefined;
  return {
    table: async (signal) => (await import('./dynamodb.js')).createTable(environment, signal),
    queue: async (signal) => (await import('./sqs.js')).createQueue(environment, signal),
    // The value is kept, not the promise: that would tie later calls to the signal of the first.
    secretKey: async (signal) =>
      (secretKey ??= await (await import('./secrets.js')).readSecretKey(environment, signal)),
  };
}
