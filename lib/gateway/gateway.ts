import { AccessLogFormat } from 'aws-cdk-lib/aws-apigateway';
import {
  CfnApiMapping,
  CorsHttpMethod,
  DomainName,
  HttpApi,
  HttpStage,
  LogGroupLogDestination,
} from 'aws-cdk-lib/aws-apigatewayv2';
import type { CorsPreflightOptions, IHttpApi, IHttpStage } from 'aws-cdk-lib/aws-apigatewayv2';
import type { ILogGroup } from 'aws-cdk-lib/aws-logs';
import { ARecord, RecordTarget } from 'aws-cdk-lib/aws-route53';
import { ApiGatewayv2DomainProperties } from 'aws-cdk-lib/aws-route53-targets';
import { Annotations, Duration, Names, Token } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import type { Manifest } from '../../src/manifest.js';
import { checkOrigin } from '../../src/core/deployment.js';
import { checkFirewallProps, createFirewall, type Firewall } from '../firewall/firewall.js';
import { addOutput } from '../outputs.js';
import type { DomainProps, McpServiceProps } from '../props.js';
import { createLogGroup } from '../retention.js';
import { stackUuidOf } from '../stack-uuid.js';
import { stagedNameOf } from './stage.js';

/** The HTTP API, before it has routes. It depends on no other resource, so any can use its origin without a cycle. */
export interface Gateway {
  readonly api: IHttpApi;
  readonly origin: string;
  /** Absent on a team's own API. */
  readonly stage?: IHttpStage;
  readonly accessLogs?: ILogGroup;
  readonly firewall?: Firewall;
}

// The access log has the route key and not the path, as a path can hold a caller's data or a page's ticket.
const accessLogFields = {
  requestId: '$context.requestId',
  time: '$context.requestTime',
  ip: '$context.identity.sourceIp',
  userAgent: '$context.identity.userAgent',
  route: '$context.routeKey',
  status: '$context.status',
  latencyMs: '$context.responseLatency',
  awsRequestId: '$context.integration.requestId',
  authorizerError: '$context.authorizer.error',
  integrationError: '$context.integrationErrorMessage',
  error: '$context.error.message',
};
// Behind a firewall the gateway sees only CloudFront's address, which must not be taken for the viewer's.
const fieldsBehindFirewall = { ...accessLogFields, ip: undefined, edgeIp: accessLogFields.ip };

// Each group outside /aws/vendedlogs/ takes room in one policy of the region, and once that is full a deployment fails.
// The UUID keeps the name apart from that of the group which a destroyed stack left behind.
function accessLogNameOf(scope: Construct): string {
  return `/aws/vendedlogs/${Names.uniqueResourceName(scope, { maxLength: 128 })}-AccessLogs-${stackUuidOf(scope)}`;
}

function corsOf(scope: Construct, { cors }: Manifest): CorsPreflightOptions | undefined {
  // An HTTP API fails to deploy with a CORS origin that is not http or https.
  const allowOrigins = cors.origins.filter((origin) => Token.isUnresolved(origin) || /^https?:/.test(origin));
  const others = cors.origins.filter((origin) => !allowOrigins.includes(origin));
  if (others.length > 0) {
    const message = `The gateway's CORS cannot name ${others.join(', ')}. Only requests that need no preflight will pass from there.`;
    Annotations.of(scope).addWarningV2('gatehouse:cors-scheme', message);
  }
  if (allowOrigins.length === 0) return undefined;
  return {
    allowOrigins,
    allowMethods: cors.methods.map((method) => CorsHttpMethod[method as keyof typeof CorsHttpMethod]),
    allowHeaders: [...cors.allowHeaders],
    exposeHeaders: [...cors.exposeHeaders],
    maxAge: Duration.hours(1),
  };
}

function checkDomainName({ name }: DomainProps): void {
  if (!Token.isUnresolved(name) && !/^([a-z0-9-]+\.)+[a-z0-9-]+$/.test(name)) {
    throw new Error(`domain.name "${name}" is not a host name. Write it in lower case, alone: "mcp.example.com".`);
  }
}

function createDomain(scope: Construct, stage: IHttpStage, { name, certificate, hostedZone }: DomainProps): void {
  const domain = new DomainName(scope, 'Domain', { domainName: name, certificate });
  const mapping = { apiId: stage.api.apiId, domainName: domain.name, stage: stage.stageName };
  new CfnApiMapping(scope, 'DomainMapping', mapping).node.addDependency(stage);
  const alias = new ApiGatewayv2DomainProperties(domain.regionalDomainName, domain.regionalHostedZoneId);
  const target = RecordTarget.fromAlias(alias);
  if (hostedZone) new ARecord(scope, 'Alias', { zone: hostedZone, recordName: `${name}.`, target });
  else addOutput(scope, 'DomainTarget', domain.regionalDomainName, 'Point the domain at this name with a CNAME record');
}

function useOwnApi(scope: Construct, api: IHttpApi, props: McpServiceProps, manifest: Manifest): Gateway {
  if (props.domain) throw new Error('domain cannot be set on your own httpApi. Map the name yourself, and set origin.');
  if (props.throttle) throw new Error('throttle cannot be set on your own httpApi. Set it on the stage of that API.');
  if (manifest.cors.origins.length > 0) {
    const cors = JSON.stringify(manifest.cors);
    Annotations.of(scope).addWarningV2('gatehouse:cors', `Browsers need CORS on your own httpApi to cover ${cors}.`);
  }
  try {
    return { api, origin: props.origin ?? api.apiEndpoint };
  } catch (cause) {
    throw new Error('httpApi has no known endpoint. Set origin to where clients reach it.', { cause });
  }
}

/** Creates the API, or takes the team's own. */
export function createGateway(scope: Construct, props: McpServiceProps, manifest: Manifest): Gateway {
  const { origin, domain, httpApi, allowedOrigins = [], throttle } = props;
  for (const each of [origin, ...allowedOrigins])
    if (each !== undefined && !Token.isUnresolved(each)) checkOrigin(each);
  if (origin !== undefined && !Token.isUnresolved(origin) && !origin.startsWith('https://')) {
    throw new Error(`origin "${origin}" would carry tokens in the clear. Start it with https://.`);
  }
  checkFirewallProps(props);
  if (httpApi) return useOwnApi(scope, httpApi, props, manifest);
  if (domain && origin !== undefined) throw new Error('domain sets the origin. Leave origin out.');
  if (domain) checkDomainName(domain);

  const api = new HttpApi(scope, 'Api', {
    apiName: stagedNameOf(props),
    createDefaultStage: false,
    corsPreflight: corsOf(scope, manifest),
    // With a domain, sign-in cannot work at the execute-api URL: clients refuse an OAuth resource that is not
    // the URL they called. A firewall reaches the API at that URL, and the function refuses anyone else there.
    disableExecuteApiEndpoint: domain !== undefined && !props.firewall,
  });
  const accessLogs = createLogGroup(scope, 'AccessLogs', props, accessLogNameOf(scope));
  // Only the $default stage has /.well-known at the root of the host.
  const stage = new HttpStage(scope, 'Stage', {
    httpApi: api,
    autoDeploy: true,
    throttle: { rateLimit: throttle?.rateLimit ?? 100, burstLimit: throttle?.burstLimit ?? 200 },
    accessLogSettings: {
      destination: new LogGroupLogDestination(accessLogs),
      format: AccessLogFormat.custom(JSON.stringify(props.firewall ? fieldsBehindFirewall : accessLogFields)),
    },
  });
  if (props.firewall) {
    const firewall = createFirewall(scope, { ...props, firewall: props.firewall }, { api, manifest });
    return { api, stage, accessLogs, firewall, origin: firewall.origin };
  }
  if (domain) createDomain(scope, stage, domain);
  return { api, stage, accessLogs, origin: domain ? `https://${domain.name}` : (origin ?? api.apiEndpoint) };
}
