import type { ThrottleSettings } from 'aws-cdk-lib/aws-apigatewayv2';
import { deploymentChecks } from '../src/catalog/deployment-settings.js';
import { about, checkedLater, flag, is, listOf, names, object, recordOf } from '../src/catalog/settings.js';
import { settings, shortOrLong, text } from '../src/catalog/settings.js';
import type { CanaryProps, CognitoProps, DomainProps, FirewallProps, FunctionSettings } from './props.js';
import type { IdentityProviderProps, McpServiceProps } from './props.js';

// Any text or number may be a token of CDK's, so these check only types. Ranges and forms are checked where they are used.
const number = is((value) => typeof value === 'number', 'Give a number.');
const texts = listOf(text);

const identityProvider = settings<IdentityProviderProps>({
  oidc: settings({ issuer: checkedLater, clientId: checkedLater, clientSecret: checkedLater }),
  saml: settings({ metadataUrl: checkedLater }),
  domains: checkedLater,
});

// Refused by name, as a pool in which it was once on stays open.
const dynamicRegistration = (given: unknown, place: string): void => {
  if (!given) return;
  throw new Error(
    `${place} is refused: with one link, a stranger's client could get a signed-in person's token. ` +
      'Remove it, and close the pool, which stays open without it: see "Open registration" in docs/sign-in.md.',
  );
};

const check = settings<McpServiceProps>(
  {
    ...deploymentChecks(),
    allowedOrigins: texts,
    app: object,
    entry: text,
    stage: text,
    audience: (value, place) => (typeof value === 'string' ? text : names)(value, place),
    cognito: settings<CognitoProps & { dynamicRegistration?: never }>({
      userPool: object,
      issuer: text,
      loginUrl: text,
      domainPrefix: text,
      redirectUris: texts,
      clientMetadataUrls: texts,
      serveIssuerMetadata: flag,
      mfa: checkedLater,
      dynamicRegistration,
      identityProviders: recordOf(identityProvider),
    }),
    routeScopes: flag,
    verifyInFunction: flag,
    domain: settings<DomainProps>({ name: text, certificate: object, hostedZone: object }, 'name', 'certificate'),
    httpApi: object,
    throttle: settings<ThrottleSettings>({ rateLimit: number, burstLimit: number }),
    firewall: settings<FirewallProps>({
      allowedIps: texts,
      webAclArn: text,
      certificate: object,
      secretVersion: number,
    }),
    canary: shortOrLong(flag, settings<CanaryProps>({ percent: number, minutes: number, errors: number })),
    environment: object,
    functionSettings: settings<FunctionSettings>({
      memorySize: number,
      ephemeralStorageSize: object,
      reservedConcurrentExecutions: number,
      layers: listOf(object),
      environmentEncryption: object,
      vpc: object,
      vpcSubnets: object,
      securityGroups: listOf(object),
      ipv6AllowedForDualStack: flag,
    }),
    workerConcurrency: number,
    encryptionKey: checkedLater,
    connectionSecrets: object,
    deletionProtection: flag,
    logRetention: number,
    auditRetention: number,
    metricNamespace: text,
    alarmTopic: object,
    latencyThreshold: object,
  },
  'app',
  'entry',
);

/** Throws on a prop that is unknown or of the wrong type. */
export function checkProps(props: McpServiceProps): void {
  about('McpService', () => check(props));
}
