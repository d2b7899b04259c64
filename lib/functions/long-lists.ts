import { PolicyStatement, type IRole } from 'aws-cdk-lib/aws-iam';
import { CfnSecret } from 'aws-cdk-lib/aws-secretsmanager';
import { Stack } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { variables } from '../../src/aws/environment.js';
import type { Deployment } from '../../src/core/deployment.js';
import { digest } from '../../src/json/identifiers.js';
import { acknowledgeNothingToRotate } from '../acknowledgements.js';
import { sizeOf } from './environment.js';
import type { McpServiceProps } from '../props.js';

/** Up to this size the lists stay in a variable, which costs no request at start-up. */
const mostInlineBytes = 1024;
const mostSecretBytes = 65_536;

/** A deployment as its variable holds it, and the variables that lead to the rest of it. */
interface Divided {
  readonly deployment: Deployment;
  readonly environment: Readonly<Record<string, string>>;
}

/** Moves the lists that grow with a team's customers into a secret once they are long, as Lambda's variables have 4 KB. */
export function storeLongLists(
  scope: Construct,
  { encryptionKey }: McpServiceProps,
  { deployment, role }: { deployment: Deployment; role: IRole },
): Divided {
  const { machineClients, federation, verify, ...others } = deployment;
  const lists = { machineClients, federation, verify };
  const { likely } = sizeOf(JSON.stringify(lists));
  if (likely <= mostInlineBytes) return { deployment, environment: {} };
  if (likely > mostSecretBytes) {
    throw new Error(
      `machineClients and cognito.identityProviders take about ${likely} bytes, and a secret holds ${mostSecretBytes}. List fewer.`,
    );
  }
  const stack = Stack.of(scope);
  const secret = new CfnSecret(scope, 'Lists', {
    description: "The service's machine clients and identity providers. Each deployment writes it",
    secretString: stack.toJsonString(lists),
    kmsKeyId: encryptionKey?.keyArn,
  });
  acknowledgeNothingToRotate(secret);
  role.addToPrincipalPolicy(
    new PolicyStatement({ actions: ['secretsmanager:GetSecretValue'], resources: [secret.ref] }),
  );
  const listsDigest = digest(stack.resolve(secret.secretString));
  return { deployment: others, environment: { [variables.lists]: secret.ref, [variables.listsDigest]: listsDigest } };
}
