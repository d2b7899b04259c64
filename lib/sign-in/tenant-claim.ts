import type { CfnUserPool } from 'aws-cdk-lib/aws-cognito';
import { Annotations, Aspects, Stack } from 'aws-cdk-lib/core';
import { objectOf } from '../../src/json/values.js';
import type { McpServiceProps } from '../props.js';

/** The claims of Cognito's access tokens that can tell one customer from another. */
const cognitoClaims = ['sub', 'username', 'client_id', 'cognito:groups'];

/**
 * Warns of a tenant's claim that a new pool's tokens lack, as everyone who signed in would be refused. A team may still
 * add a trigger that writes the claim, which is known only at synthesis.
 */
export function warnOfMissingTenantClaim(pool: CfnUserPool, { app: { tenant }, cognito }: McpServiceProps): void {
  // Those who sign in through a provider have its tenant, whatever the claim.
  if (cognito?.identityProviders) return;
  if (typeof tenant !== 'string' || cognitoClaims.includes(tenant)) return;
  Aspects.of(pool).add({
    visit(node) {
      if (node !== pool || objectOf(Stack.of(pool).resolve(pool.lambdaConfig)).preTokenGenerationConfig) return;
      Annotations.of(pool).addWarningV2(
        'gatehouse:tenant-claim',
        `The app's tenant is the claim "${tenant}", which Cognito's access tokens lack, so every person would get 403. ` +
          'Take the tenant from a group (see "Cognito" in docs/sign-in.md), or give the pool a trigger that adds the claim.',
      );
    },
  });
}
