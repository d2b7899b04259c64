import { randomBytes } from 'node:crypto';
import { variables } from '../../../aws/environment.js';
import { accountId } from '../gateway/event.js';
import { region } from '../lambda/context.js';
import { ServiceError, startEndpoint, type Resource } from './endpoint.js';
import { openFolder } from './folder.js';

const name = 'gatehouse-secret-key';
const arn = `arn:aws:secretsmanager:${region}:${accountId}:secret:${name}`;

/** Stands in for Secrets Manager, with the one secret that the stack would create. */
export async function startSecret(directory?: string): Promise<Resource> {
  const folder = openFolder<string>(directory, 'secrets');
  const secret = folder.found.get(name) ?? randomBytes(32).toString('hex');
  folder.write(name, secret);
  const endpoint = await startEndpoint({
    'secretsmanager.GetSecretValue': ({ SecretId }) => {
      if (SecretId === arn || SecretId === name) return { ARN: arn, Name: name, SecretString: secret };
      throw new ServiceError('ResourceNotFoundException', `The local stand-in holds only the secret ${name}.`);
    },
  });
  return {
    environment: { [variables.secretKey]: arn, AWS_ENDPOINT_URL_SECRETS_MANAGER: endpoint.url },
    close: () => endpoint.close(),
  };
}
