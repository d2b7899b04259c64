import type { IHttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import {
  AllowedMethods,
  CachePolicy,
  Distribution,
  OriginRequestPolicy,
  SecurityPolicyProtocol,
  ViewerProtocolPolicy,
} from 'aws-cdk-lib/aws-cloudfront';
import { HttpOrigin } from 'aws-cdk-lib/aws-cloudfront-origins';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { AaaaRecord, ARecord, RecordTarget } from 'aws-cdk-lib/aws-route53';
import { CloudFrontTarget } from 'aws-cdk-lib/aws-route53-targets';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Duration, Fn } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { variables } from '../../src/aws/environment.js';
import { secretHeader } from '../../src/aws/firewall.js';
import type { Manifest } from '../../src/manifest.js';
import { acknowledgeNagRules, acknowledgeRotationByProp } from '../acknowledgements.js';
import { addOutput } from '../outputs.js';
import type { DomainProps, FirewallProps, McpServiceProps } from '../props.js';
import { certificateOf, checkWebAclArn, requireEdgeRegion } from './region.js';
import { createWebAcl, rangesOf, type Ranges, type WebAcl } from './web-acl.js';

/** CloudFront and WAF in front of the API. */
export interface Firewall extends Pick<WebAcl, 'blocked'> {
  readonly distribution: Distribution;
  readonly origin: string;
  /** The variables with which the function tells a request that came through. */
  readonly environment: Readonly<Record<string, string>>;
  /** What must be in place before the function starts to refuse other requests. */
  readonly entrance: readonly Construct[];
}

/** The error statuses that CloudFront may keep. Its cache key has no token, so one caller's error would reach another. */
const cacheableErrors = [400, 403, 404, 405, 414, 500, 501, 502, 503, 504];

/** Throws if `firewall` comes with a prop that contradicts it. */
export function checkFirewallProps({ firewall, httpApi, origin, domain }: McpServiceProps): void {
  if (!firewall) return;
  if (typeof firewall !== 'object' || Array.isArray(firewall))
    throw new Error(`firewall is ${JSON.stringify(firewall)}. Give an object, which may be empty: firewall: {}.`);
  if (httpApi) throw new Error('firewall cannot be set on your own httpApi. Leave one of them out.');
  if (origin !== undefined) throw new Error('firewall sets the origin. Leave origin out, or use domain for your name.');
  if (firewall.certificate && !domain)
    throw new Error('firewall.certificate is for a custom domain. Set domain too, or leave the certificate out.');
  if (firewall.webAclArn !== undefined && firewall.allowedIps !== undefined)
    throw new Error('firewall.allowedIps cannot be added to your own web ACL. Put them in a rule of webAclArn.');
}

function webAclOf(scope: Construct, { webAclArn }: FirewallProps, manifest: Manifest, ranges?: Ranges): WebAcl {
  if (webAclArn !== undefined) {
    checkWebAclArn(webAclArn);
    return { arn: webAclArn };
  }
  const advice = 'CloudFront takes a web ACL only from us-east-1. Create one there, and set firewall.webAclArn.';
  requireEdgeRegion(scope, 'WebAclRegion', advice);
  return createWebAcl(scope, manifest, ranges);
}

/**
 * The secret that CloudFront sends, and the one that it will send after a rotation. The function accepts both, so no
 * request is refused while CloudFront changes over. Each is a reference that CloudFormation resolves as it deploys.
 */
function createSecrets(
  scope: Construct,
  { secretVersion = 1 }: FirewallProps,
  encryptionKey: IKey | undefined,
): { current: string; next: string } {
  if (!Number.isSafeInteger(secretVersion) || secretVersion < 1)
    throw new Error(`firewall.secretVersion is ${JSON.stringify(secretVersion)}. Give a whole number from 1.`);
  const create = (version: number): string => {
    const secret = new Secret(scope, `Secret${version}`, {
      description: 'Shows the function that a request came through CloudFront. Rotate it with firewall.secretVersion',
      generateSecretString: { passwordLength: 43, excludePunctuation: true },
      encryptionKey,
    });
    acknowledgeRotationByProp(secret);
    return secret.secretValue.unsafeUnwrap();
  };
  return { current: create(secretVersion), next: create(secretVersion + 1) };
}

/** Points the domain at CloudFront, and gives the records. */
function createRecords(
  service: Construct,
  domain: DomainProps,
  distribution: Distribution,
  ipv6: boolean,
): Construct[] {
  if (!domain.hostedZone) {
    addOutput(service, 'DomainTarget', distribution.domainName, 'Point the domain at this name with a CNAME record');
    return [];
  }
  const target = RecordTarget.fromAlias(new CloudFrontTarget(distribution));
  const record = { zone: domain.hostedZone, recordName: `${domain.name}.`, target };
  // The id is that of the record without a firewall, so that turning one on updates the record and does not clash with it.
  return [new ARecord(service, 'Alias', record), ...(ipv6 ? [new AaaaRecord(service, 'AliasIpv6', record)] : [])];
}

/** Puts CloudFront and a web ACL in front of the API's `execute-api` address. A custom domain is served by CloudFront. */
export function createFirewall(
  service: Construct,
  { firewall, domain, encryptionKey }: McpServiceProps & { readonly firewall: FirewallProps },
  { api, manifest }: { api: IHttpApi; manifest: Manifest },
): Firewall {
  const scope = new Construct(service, 'Firewall');
  const ranges = firewall.allowedIps === undefined ? undefined : rangesOf(firewall.allowedIps);
  // A client with both kinds of address prefers IPv6, and would be blocked although its IPv4 address is listed.
  const enableIpv6 = ranges !== undefined && ranges.IPV6.length > 0;
  const secrets = createSecrets(scope, firewall, encryptionKey);
  const webAcl = webAclOf(scope, firewall, manifest, ranges);
  const distribution = new Distribution(scope, 'Distribution', {
    comment: manifest.name.slice(0, 128),
    webAclId: webAcl.arn,
    enableIpv6,
    ...(domain && {
      domainNames: [domain.name],
      certificate: certificateOf(scope, firewall, domain),
      minimumProtocolVersion: SecurityPolicyProtocol.TLS_V1_2_2021,
    }),
    defaultBehavior: {
      origin: new HttpOrigin(Fn.select(2, Fn.split('/', api.apiEndpoint)), {
        customHeaders: { [secretHeader]: secrets.current },
        // Longer than the gateway's 30 seconds, so that a slow call gets the function's answer and not CloudFront's.
        readTimeout: Duration.seconds(35),
      }),
      viewerProtocolPolicy: ViewerProtocolPolicy.HTTPS_ONLY,
      allowedMethods: AllowedMethods.ALLOW_ALL,
      cachePolicy: CachePolicy.CACHING_DISABLED,
      // This passes on the token, cookies and query, and adds the viewer's address. The gateway refuses a foreign Host.
      originRequestPolicy: OriginRequestPolicy.ALL_VIEWER_EXCEPT_HOST_HEADER,
    },
    errorResponses: cacheableErrors.map((httpStatus) => ({ httpStatus, ttl: Duration.seconds(0) })),
  });
  acknowledgeNagRules(distribution, 'CFR1', 'CFR3');
  if (!domain) acknowledgeNagRules(distribution, 'CFR4');
  return {
    distribution,
    blocked: webAcl.blocked,
    origin: `https://${domain?.name ?? distribution.domainName}`,
    environment: { [variables.firewallSecrets]: `${secrets.current},${secrets.next}` },
    entrance: [distribution, ...(domain ? createRecords(service, domain, distribution, enableIpv6) : [])],
  };
}
