import { AccountRecovery, FeaturePlan, ManagedLoginVersion, Mfa, UserPool } from 'aws-cdk-lib/aws-cognito';
import { UserPoolGroup, type CfnUserPool, type IUserPool } from 'aws-cdk-lib/aws-cognito';
import { Stack, Token } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { acknowledgeNagRules } from '../acknowledgements.js';
import { addOutput } from '../outputs.js';
import type { CognitoProps, McpServiceProps } from '../props.js';
import { protectionOf } from '../retention.js';
import { stackUuidOf } from '../stack-uuid.js';
import { warnOfMissingTenantClaim } from './tenant-claim.js';

/** A user pool, and its managed login if that is known. */
export interface Pool {
  readonly userPool: IUserPool;
  readonly loginUrl: string | undefined;
}

function domainPrefixOf(scope: Construct, { domainPrefix }: CognitoProps): string {
  // A domain prefix must be unique among all accounts in the region, so the default ends in the UUID from the
  // stack's id.
  if (domainPrefix === undefined) return `mcp-${scope.node.addr.slice(2, 8)}-${stackUuidOf(scope)}`;
  const valid = /^(?!.*(aws|amazon|cognito))[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;
  if (Token.isUnresolved(domainPrefix) || valid.test(domainPrefix)) return domainPrefix;
  throw new Error(
    `Cognito refuses the domainPrefix "${domainPrefix}". ` +
      'Use up to 63 lower-case letters, digits and inner hyphens, without "aws", "amazon" or "cognito".',
  );
}

function mfaOf({ mfa = 'optional' }: CognitoProps): Mfa {
  if (!['optional', 'required'].includes(mfa))
    throw new Error(`cognito.mfa is ${JSON.stringify(mfa)}. Write 'required' or 'optional'.`);
  return mfa === 'required' ? Mfa.REQUIRED : Mfa.OPTIONAL;
}

function addUserCommands(scope: Construct, { userPoolId }: IUserPool, roles: readonly string[]): void {
  const user = `--region ${Stack.of(scope).region} --user-pool-id ${userPoolId} --username "$EMAIL"`;
  const attributes = '--user-attributes Name=email,Value="$EMAIL" Name=email_verified,Value=true';
  const create = `aws cognito-idp admin-create-user ${user} ${attributes}`;
  addOutput(scope, 'AddUserCommand', create, 'Invites the user whose address is in $EMAIL');
  if (roles.length === 0) return;
  const grant = `aws cognito-idp admin-add-user-to-group ${user} --group-name "$ROLE"`;
  addOutput(scope, 'GrantRoleCommand', grant, 'Gives that user the role in $ROLE');
}

/** Creates a pool with managed login and a group for each role. */
export function createUserPool(scope: Construct, service: McpServiceProps, roles: readonly string[]): Pool {
  const { cognito: props = {} } = service;
  if (props.loginUrl !== undefined)
    throw new Error('cognito.loginUrl describes your own userPool. For a new pool, set cognito.domainPrefix.');
  if (props.issuer !== undefined)
    throw new Error('cognito.issuer describes your own userPool. Leave it out for a new pool.');
  const userPool = new UserPool(scope, 'UserPool', {
    featurePlan: FeaturePlan.ESSENTIALS,
    selfSignUpEnabled: false,
    signInAliases: { email: true },
    signInCaseSensitive: false,
    accountRecovery: AccountRecovery.EMAIL_ONLY,
    mfa: mfaOf(props),
    mfaSecondFactor: { otp: true, sms: false },
    passwordPolicy: {
      minLength: 12,
      requireLowercase: true,
      requireUppercase: true,
      requireDigits: true,
      requireSymbols: true,
    },
    ...protectionOf(service),
  });
  acknowledgeNagRules(userPool, 'COG8');
  if (props.mfa !== 'required') acknowledgeNagRules(userPool, 'COG2');
  const resource = userPool.node.defaultChild as CfnUserPool;
  warnOfMissingTenantClaim(resource, service);
  if (service.encryptionKey) {
    resource.keyConfiguration = { keyType: 'CUSTOMER_MANAGED_KEY', kmsKeyArn: service.encryptionKey.keyArn };
    // CloudFormation and CDK have this property, but cfn-lint 1.47 does not.
    resource.addMetadata('cfn-lint', { config: { ignore_checks: ['E3002'] } });
  }
  for (const role of roles) {
    if (!/^[\p{L}\p{M}\p{S}\p{N}\p{P}]{1,128}$/u.test(role))
      throw new Error(`The role "${role}" cannot be a Cognito group. Rename it: no spaces, 128 characters at most.`);
    new UserPoolGroup(userPool, `Group ${encodeURIComponent(role)}`, { userPool, groupName: role });
  }
  const domain = userPool.addDomain('Domain', {
    cognitoDomain: { domainPrefix: domainPrefixOf(scope, props) },
    // Cognito's classic hosted UI ignores the `resource` parameter, so its tokens would have no audience.
    managedLoginVersion: ManagedLoginVersion.NEWER_MANAGED_LOGIN,
  });
  addUserCommands(scope, userPool, roles);
  return { userPool, loginUrl: domain.baseUrl() };
}

/** Takes a team's own pool, whose domain, groups and settings stay theirs. */
export function useOwnUserPool(userPool: IUserPool, props: CognitoProps): Pool {
  const { loginUrl, issuer } = props;
  const newPoolOnly = (['domainPrefix', 'mfa'] as const).find((name) => props[name]);
  if (newPoolOnly)
    throw new Error(`cognito.${newPoolOnly} cannot be set on your own userPool. Set it where the pool is made.`);
  if (loginUrl !== undefined && !Token.isUnresolved(loginUrl) && !/^https:\/\/[^\s/?#]+$/.test(loginUrl))
    throw new Error(`cognito.loginUrl "${loginUrl}" is not an HTTPS origin. Write "https://auth.example.com".`);
  if (issuer !== undefined && !Token.isUnresolved(issuer) && !/^https:\/\/[^\s?#]+[^\s?#/]$/.test(issuer))
    throw new Error(`cognito.issuer "${issuer}" is not an HTTPS URL without a closing slash. Copy "iss" from a token.`);
  return { userPool, loginUrl };
}
