import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { Key } from 'aws-cdk-lib/aws-kms';
import { HostedZone } from 'aws-cdk-lib/aws-route53';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Stack, type StackProps } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { app } from '../src/service/app.js';
import { contextOf, type ContextReader } from './cdk-context.js';
import { McpService, type CognitoProps, type DomainProps, type FirewallProps } from './index.js';

function domainOf(stack: Stack, { text }: ContextReader): DomainProps | undefined {
  const [name, arn, hostedZoneId, zoneName] = ['domainName', 'certificateArn', 'hostedZoneId', 'hostedZoneName'].map(
    text,
  );
  if ((name ?? arn ?? hostedZoneId ?? zoneName) === undefined) return undefined;
  if (!name || !arn) throw new Error('A custom domain needs both -c domainName=… and -c certificateArn=….');
  if (!hostedZoneId !== !zoneName)
    throw new Error('A DNS record needs both -c hostedZoneId=… and -c hostedZoneName=….');
  // The zone is imported by its attributes, as a lookup would need an AWS account at synth.
  const hostedZone =
    hostedZoneId && zoneName
      ? HostedZone.fromHostedZoneAttributes(stack, 'Zone', { hostedZoneId, zoneName })
      : undefined;
  return { name, hostedZone, certificate: Certificate.fromCertificateArn(stack, 'Certificate', arn) };
}

function firewallOf(stack: Stack, { text, flag, list }: ContextReader): FirewallProps | undefined {
  const arn = text('firewallCertificateArn');
  const firewall = {
    allowedIps: list('allowedIps'),
    webAclArn: text('webAclArn'),
    certificate: arn === undefined ? undefined : Certificate.fromCertificateArn(stack, 'FirewallCertificate', arn),
  };
  return (flag('firewall') ?? Object.values(firewall).some((value) => value !== undefined)) ? firewall : undefined;
}

function cognitoOf({ text, flag, list }: ContextReader): CognitoProps | undefined {
  const cognito = {
    domainPrefix: text('domainPrefix'),
    redirectUris: list('redirectUris'),
    clientMetadataUrls: list('clientMetadataUrls'),
    serveIssuerMetadata: flag('serveIssuerMetadata'),
    // McpService refuses any other text.
    mfa: text('mfa') as CognitoProps['mfa'],
  };
  return Object.values(cognito).some((value) => value !== undefined) ? cognito : undefined;
}

/** The reference service, set up from CDK context. docs/contributing/reference-service.md lists the keys. */
export class ReferenceStack extends Stack {
  constructor(scope: Construct, id: string, props?: StackProps) {
    super(scope, id, props);
    const context = contextOf(this.node);
    const { text, flag, count, list } = context;
    const topicArn = text('alarmTopicArn');
    const keyArn = text('encryptionKeyArn');
    new McpService(this, 'Mcp', {
      app,
      entry: 'src/handler.ts',
      stage: text('stage'),
      issuer: text('issuer'),
      audience: list('audience'),
      scopePrefix: text('scopePrefix'),
      pageClientId: text('pageClientId'),
      cognito: cognitoOf(context),
      routeScopes: flag('routeScopes'),
      verifyInFunction: flag('verifyInFunction'),
      allScopesAtSignIn: flag('allScopesAtSignIn'),
      documentationUrl: text('documentationUrl'),
      allowedOrigins: list('allowedOrigins'),
      domain: domainOf(this, context),
      firewall: firewallOf(this, context),
      canary: flag('canary'),
      modules: Object.fromEntries((list('disabledModules') ?? []).map((name) => [name, false])),
      workerConcurrency: count('workerConcurrency'),
      encryptionKey: keyArn === undefined ? undefined : Key.fromKeyArn(this, 'Key', keyArn),
      deletionProtection: flag('deletionProtection'),
      alarmTopic: topicArn === undefined ? undefined : Topic.fromTopicArn(this, 'AlarmTopic', topicArn),
    });
  }
}
