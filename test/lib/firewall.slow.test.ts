import { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import { Certificate } from 'aws-cdk-lib/aws-certificatemanager';
import { CachePolicy, OriginRequestPolicy } from 'aws-cdk-lib/aws-cloudfront';
import { HostedZone } from 'aws-cdk-lib/aws-route53';
import { Stack } from 'aws-cdk-lib/core';
import { McpService, type McpServiceProps } from 'gatehouse-mcp/cdk';
import { createHandler } from '../../src/aws/handler.js';
import { fullApp, plainApp } from './apps.js';
import {
  certificateArn,
  edgeCertificateArn,
  outside,
  read,
  serviceOf,
  synth,
  unbundled,
  webAclArn,
} from './template.js';
import { silent } from '../support/telemetry.js';

function synthIn(region: string, settings: (stack: Stack) => Partial<McpServiceProps>) {
  const stack = new Stack(unbundled(), 'Test', { env: { region } });
  new McpService(stack, 'Mcp', { app: plainApp, entry: 'src/handler.ts', ...settings(stack) });
  return read(stack);
}
const certificateOf = (stack: Stack, arn: string) => Certificate.fromCertificateArn(stack, arn.split(':')[3]!, arn);
const domainOf = (stack: Stack, arn: string, withZone = true) => ({
  name: 'mcp.example.com',
  certificate: certificateOf(stack, arn),
  hostedZone: withZone
    ? HostedZone.fromHostedZoneAttributes(stack, 'Zone', { hostedZoneId: 'Z0123456789', zoneName: 'example.com' })
    : undefined,
});
type Template = ReturnType<typeof read>;
const configOf = (of: Template) => of.one('CloudFront::Distribution').DistributionConfig;
const idsOf = ({ json }: Template, type: string) =>
  Object.keys(json.Resources).filter((id) => json.Resources[id].Type === `AWS::${type}`);

const template = synth({ app: fullApp, firewall: {} });

test("the URL, the token's audience, the scopes and the page's redirect are all CloudFront's", () => {
  const origin = 'https://<McpFirewallDistribution.DomainName>';
  expect([template.output('McpUrl'), template.deployment().origin]).toEqual([`${origin}/mcp`, origin]);
  expect(template.one('ApiGatewayV2::Authorizer').JwtConfiguration.Audience).toEqual([`${origin}/mcp`]);
  expect(template.one('Cognito::UserPoolResourceServer').Identifier).toBe(`${origin}/mcp`);
  const redirects = template.all('Cognito::UserPoolClient').flatMap(({ CallbackURLs }) => CallbackURLs);
  expect(redirects).toContain(`${origin}/_ask/callback`);
});

test('CloudFront passes on every method, token and cookie, keeps nothing, and outwaits the gateway', () => {
  const { DefaultCacheBehavior: behavior, Origins, WebACLId, CustomErrorResponses } = configOf(template);
  expect(behavior).toMatchObject({
    CachePolicyId: CachePolicy.CACHING_DISABLED.cachePolicyId,
    OriginRequestPolicyId: OriginRequestPolicy.ALL_VIEWER_EXCEPT_HOST_HEADER.originRequestPolicyId,
    ViewerProtocolPolicy: 'https-only',
    AllowedMethods: expect.arrayContaining(['POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']),
  });
  expect(Origins).toMatchObject([
    { DomainName: '<part of <McpApi.ApiEndpoint>>', CustomOriginConfig: { OriginReadTimeout: 35 } },
  ]);
  expect(CustomErrorResponses).toContainEqual({ ErrorCode: 404, ErrorCachingMinTTL: 0 });
  expect(WebACLId).toBe('<McpFirewallWebAcl.Arn>');
});

test('no managed rule blocks a long body, a long query or a client without a User-Agent, and no token is sampled', () => {
  const { Rules, VisibilityConfig } = template.one('WAFv2::WebACL');
  const overrides = Rules.flatMap(
    ({ Statement }: any) => Statement.ManagedRuleGroupStatement.RuleActionOverrides ?? [],
  );
  for (const Name of ['SizeRestrictions_BODY', 'SizeRestrictions_QUERYSTRING', 'NoUserAgent_HEADER'])
    expect(overrides).toContainEqual({ Name, ActionToUse: { Count: {} } });
  for (const each of [VisibilityConfig, ...Rules.map((rule: any) => rule.VisibilityConfig)])
    expect(each.SampledRequestsEnabled).toBe(false);
});

test('no managed rule blocks what an argument holds, in a body, header, query or path', () => {
  const counted = template
    .one('WAFv2::WebACL')
    .Rules.flatMap(({ Statement }: any) => Statement.ManagedRuleGroupStatement.RuleActionOverrides ?? [])
    .map(({ Name }: any) => Name);
  const inspecting = [
    ...['ReactJSRCE_BODY', 'Java4Shell_BODY', 'Ruby2Shell_MethodOverride_BODY', 'Log4JRCE_BODY'],
    ...['Log4JRCE_HEADER', 'JavaDeserializationRCE_HEADER', 'Java4Shell_HEADER'],
    ...['Log4JRCE_QUERYSTRING', 'JavaDeserializationRCE_QUERYSTRING', 'Java4Shell_QUERYARGUMENTS'],
    ...['Log4JRCE_URIPATH', 'GenericLFI_URIPATH', 'GenericRFI_URIPATH', 'CrossSiteScripting_URIPATH'],
  ];
  expect(inspecting.filter((name) => !counted.includes(name))).toEqual([]);
  for (const name of ['UserAgent_BadBots_HEADER', 'PROPFIND_METHOD']) expect(counted).not.toContain(name);
});

test('an alarm watches what its own web ACL blocks', () => {
  const watching = (each: Template) =>
    each.all('CloudWatch::Alarm').filter(({ Namespace }) => Namespace === 'AWS/WAFV2');
  const { Name, VisibilityConfig } = template.one('WAFv2::WebACL');
  const Dimensions = [
    { Name: 'Rule', Value: 'ALL' },
    { Name: 'WebACL', Value: Name },
  ];
  expect(watching(template)).toMatchObject([{ MetricName: 'BlockedRequests', Statistic: 'Sum', Dimensions }]);
  expect(VisibilityConfig.MetricName).toBe(Name);
  // A team's own web ACL reports to us-east-1, where an alarm of another region cannot read.
  expect(watching(synth({ firewall: { webAclArn } }))).toEqual([]);
});

test("the access log does not pass CloudFront's address off as the viewer's", () => {
  const fields = JSON.parse(template.one('ApiGatewayV2::Stage').AccessLogSettings.Format);
  expect([fields.ip, fields.edgeIp]).toEqual([undefined, '$context.identity.sourceIp']);
});

test('the function takes what CloudFront sends, before and during a rotation, and nothing else', async () => {
  const rotated = synth({ app: fullApp, firewall: { secretVersion: 2 } });
  async function statusOf(edge: Template | undefined, behind: Template) {
    const sent: any[] = edge ? configOf(edge).Origins[0].OriginCustomHeaders : [];
    const { GATEHOUSE_FIREWALL_SECRETS } = behind.variables();
    const handler = createHandler(plainApp, {
      environment: { GATEHOUSE_FIREWALL_SECRETS },
      telemetry: silent,
    });
    const headers = Object.fromEntries(sent.map(({ HeaderName, HeaderValue }) => [HeaderName, HeaderValue]));
    const event: any = { rawPath: '/health', headers, requestContext: { http: { method: 'GET' } } };
    return (await handler(event)).statusCode;
  }
  expect(configOf(template).Origins[0].OriginCustomHeaders[0].HeaderValue).toMatch(/^\{\{resolve:secretsmanager:</);
  expect([await statusOf(template, template), await statusOf(undefined, template)]).toEqual([200, 403]);
  expect([await statusOf(rotated, template), await statusOf(rotated, rotated)]).toEqual([200, 200]);
  expect(await statusOf(template, rotated)).toBe(403);
});

describe('allowedIps', () => {
  const allowedIps = ['203.0.113.0/24', '198.51.100.7'];
  const listed = { IPSetReferenceStatement: { Arn: '<McpFirewallIPV4.Arn>' } };

  test('blocks every other address first, and keeps clients on IPv4', () => {
    const limited = synth({ ...outside, firewall: { allowedIps } });
    expect(limited.one('WAFv2::IPSet').Addresses).toEqual(['203.0.113.0/24', '198.51.100.7/32']);
    const [{ Priority, Action, Statement }] = limited.one('WAFv2::WebACL').Rules;
    expect([Priority, Action, Statement]).toEqual([0, { Block: {} }, { NotStatement: { Statement: listed } }]);
    expect(configOf(limited).IPV6Enabled).toBe(false);
  });

  test('takes IPv6 ranges, and leaves the hosted page open to its visitors', () => {
    const limited = synth({ app: fullApp, firewall: { allowedIps: [...allowedIps, '2001:db8::/32'] } });
    const page = { ByteMatchStatement: { SearchString: '/_ask/', PositionalConstraint: 'STARTS_WITH' } };
    expect(limited.one('WAFv2::WebACL').Rules[0].Statement.NotStatement.Statement.OrStatement.Statements).toMatchObject(
      [
        listed,
        { IPSetReferenceStatement: { Arn: '<McpFirewallIPV6.Arn>' } },
        { AndStatement: { Statements: [page, page] } },
      ],
    );
    expect(configOf(limited).IPV6Enabled).toBe(true);
  });
});

describe('with a domain', () => {
  test('CloudFront serves it, through the same record, before the function starts to refuse', () => {
    const before = synthIn('eu-west-1', (stack) => ({ domain: domainOf(stack, certificateArn) }));
    const after = synthIn('eu-west-1', (stack) => ({
      domain: domainOf(stack, certificateArn),
      firewall: { webAclArn, certificate: certificateOf(stack, edgeCertificateArn) },
    }));
    expect(after.output('McpUrl')).toBe(before.output('McpUrl'));
    expect(configOf(after)).toMatchObject({
      Aliases: ['mcp.example.com'],
      WebACLId: webAclArn,
      ViewerCertificate: { AcmCertificateArn: edgeCertificateArn },
    });
    expect(idsOf(after, 'Route53::RecordSet')).toEqual(idsOf(before, 'Route53::RecordSet'));
    expect(after.one('Route53::RecordSet').AliasTarget.DNSName).toBe('<McpFirewallDistribution.DomainName>');
    expect(after.resources('Lambda::Function')[0].DependsOn).toContain(idsOf(after, 'Route53::RecordSet')[0]);
    expect(after.one('ApiGatewayV2::Api').DisableExecuteApiEndpoint).toBe(false);
    expect([after.all('ApiGatewayV2::DomainName'), after.all('WAFv2::WebACL')]).toEqual([[], []]);
  });

  test("in us-east-1 the domain's own certificate does, and without a zone an output names the target", () => {
    const built = synthIn('us-east-1', (stack) => ({
      domain: domainOf(stack, edgeCertificateArn, false),
      firewall: {},
    }));
    expect(configOf(built).ViewerCertificate.AcmCertificateArn).toBe(edgeCertificateArn);
    expect(built.output('McpDomainTarget')).toBe('<McpFirewallDistribution.DomainName>');
  });
});

test('a stack of no known region has CloudFormation refuse any but us-east-1, unless it is given a web ACL', () => {
  const regionRules = ({ json }: Template) => Object.keys(json.Rules).filter((id) => id.includes('Region'));
  expect(regionRules(template).map((id) => template.json.Rules[id].Assertions[0].Assert)).toEqual([
    { 'Fn::Equals': [{ Ref: 'AWS::Region' }, 'us-east-1'] },
  ]);
  expect(regionRules(synth({ firewall: { webAclArn } }))).toEqual([]);
});

test.each<[string, (stack: Stack) => object]>([
  ['set firewall.webAclArn', () => ({ firewall: {} })],
  ['Set firewall.certificate', (stack) => ({ firewall: { webAclArn }, domain: domainOf(stack, certificateArn) })],
  [
    'Set firewall.certificate',
    (stack) => ({
      firewall: { webAclArn },
      domain: {
        name: 'mcp.example.com',
        certificate: new Certificate(stack, 'Own', { domainName: 'mcp.example.com' }),
      },
    }),
  ],
])('outside us-east-1, synth says: %s', (message, settings) => {
  expect(() => synthIn('eu-west-1', settings)).toThrow(message);
});

test.each<[string, (stack: Stack) => object]>([
  ['firewall is true', () => ({ firewall: true })],
  ['firewall.allowedIps is []', () => ({ firewall: { allowedIps: [] } })],
  ['firewall.allowedIps has "office"', () => ({ firewall: { allowedIps: ['office'] } })],
  ['firewall.allowedIps has "203.0.113.0/33"', () => ({ firewall: { allowedIps: ['203.0.113.0/33'] } })],
  ['firewall.allowedIps has "0.0.0.0/0"', () => ({ firewall: { allowedIps: ['0.0.0.0/0'] } })],
  [
    '"203.0.113.66/29", which WAF refuses',
    () => ({ firewall: { allowedIps: ['203.0.113.64/29', '203.0.113.66/29'] } }),
  ],
  [
    '"2001:db8::1:0/64", which WAF refuses',
    () => ({ firewall: { allowedIps: ['2001:db8::1:0/112', '2001:db8::1:0/64'] } }),
  ],
  ['cannot be added to your own web ACL', () => ({ firewall: { webAclArn, allowedIps: ['203.0.113.7'] } })],
  ['is not a web ACL for CloudFront', () => ({ firewall: { webAclArn: webAclArn.replace('global', 'regional') } })],
  ['firewall.secretVersion is 0', () => ({ firewall: { secretVersion: 0 } })],
  ['is for a custom domain', (stack) => ({ firewall: { certificate: certificateOf(stack, edgeCertificateArn) } })],
  ['firewall sets the origin', () => ({ firewall: {}, origin: 'https://api.example.com' })],
  ['cannot be set on your own httpApi', (stack) => ({ firewall: {}, httpApi: new HttpApi(stack, 'Own') })],
])('synth refuses: %s', (message, settings) => {
  expect(() => serviceOf(settings)).toThrow(message);
});
