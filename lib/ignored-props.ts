import type { ThrottleSettings } from 'aws-cdk-lib/aws-apigatewayv2';
import { Annotations } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { adviceOn, strayKeys, strayKeyWarnings, type KeysOf } from '../src/catalog/stray-keys.js';
import type {
  CanaryProps,
  CognitoProps,
  DomainProps,
  FirewallProps,
  FunctionSettings,
  McpServiceProps,
} from './props.js';

const serviceKeys: KeysOf<McpServiceProps> = {
  app: true,
  entry: true,
  stage: true,
  allowedOrigins: true,
  allScopesAtSignIn: true,
  documentationUrl: true,
  homePage: true,
  modules: true,
  issuer: true,
  audience: true,
  scopePrefix: true,
  pageClientId: true,
  cognito: true,
  machineClients: true,
  routeScopes: true,
  verifyInFunction: true,
  domain: true,
  httpApi: true,
  origin: true,
  throttle: true,
  firewall: true,
  canary: true,
  environment: true,
  functionSettings: true,
  workerConcurrency: true,
  encryptionKey: true,
  connectionSecrets: true,
  deletionProtection: true,
  logRetention: true,
  auditRetention: true,
  metricNamespace: true,
  alarmTopic: true,
  latencyThreshold: true,
};
const cognitoKeys: KeysOf<CognitoProps> = {
  userPool: true,
  issuer: true,
  loginUrl: true,
  domainPrefix: true,
  redirectUris: true,
  clientMetadataUrls: true,
  serveIssuerMetadata: true,
  mfa: true,
  identityProviders: true,
};
const domainKeys: KeysOf<DomainProps> = { name: true, certificate: true, hostedZone: true };
const canaryKeys: KeysOf<CanaryProps> = { percent: true, minutes: true, errors: true };
const firewallKeys: KeysOf<FirewallProps> = {
  allowedIps: true,
  webAclArn: true,
  certificate: true,
  secretVersion: true,
};
const throttleKeys: KeysOf<ThrottleSettings> = { rateLimit: true, burstLimit: true };
const functionKeys: KeysOf<FunctionSettings> = {
  memorySize: true,
  ephemeralStorageSize: true,
  reservedConcurrentExecutions: true,
  layers: true,
  environmentEncryption: true,
  vpc: true,
  vpcSubnets: true,
  securityGroups: true,
  ipv6AllowedForDualStack: true,
};

/** Warns of each prop that `McpService` does not know. `cdk` runs a stack without checking its types. */
export function warnOfIgnoredProps(service: Construct, props: McpServiceProps): void {
  const warnings = [
    ...strayKeyWarnings('McpService', props, serviceKeys),
    ...strayKeyWarnings('McpService, cognito', props.cognito, cognitoKeys),
    ...strayKeyWarnings('McpService, domain', props.domain, domainKeys),
    ...strayKeyWarnings('McpService, canary', props.canary, canaryKeys),
    ...strayKeyWarnings('McpService, firewall', props.firewall, firewallKeys),
    ...strayKeyWarnings('McpService, throttle', props.throttle, throttleKeys),
    // All of functionSettings is handed to CDK's Function, which does honour some of the keys that are not listed.
    ...strayKeys(props.functionSettings, functionKeys).map(
      (key) =>
        `McpService, functionSettings: the key "${key}" is not supported, and may be ignored. ${adviceOn(key, functionKeys)}`,
    ),
  ];
  for (const warning of warnings) Annotations.of(service).addWarningV2('gatehouse:ignored-prop', warning);
}
