import { CfnAuthorizer, CfnIntegration, CfnRoute } from 'aws-cdk-lib/aws-apigatewayv2';
import { ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Names, Stack } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { paths } from '../../src/catalog/catalog.js';
import type { Manifest } from '../../src/manifest.js';
import { acknowledgeNagRules } from '../acknowledgements.js';
import { checkAudiences, checkRoutes } from './gateway-limits.js';
import type { Gateway } from './gateway.js';
import type { McpServiceProps } from '../props.js';
import type { SignIn } from '../sign-in/sign-in.js';

interface Routing {
  readonly gateway: Gateway;
  readonly manifest: Manifest;
  readonly signIn: SignIn;
  readonly handler: IFunction;
}

/**
 * Sends the app's routes to the function. These are plain CloudFormation resources, because `HttpRoute` would take on
 * the default authorizer and scopes of a team's own API, and would put our authorizer in that API's stack.
 */
export function createRoutes(service: Construct, props: McpServiceProps, routing: Routing): void {
  const { gateway, manifest, signIn, handler } = routing;
  const { apiId } = gateway.api;
  checkRoutes(service, manifest.routes);
  if (!props.verifyInFunction) checkAudiences(signIn.audiences);
  const scope = new Construct(service, 'Routes');
  const integration = new CfnIntegration(scope, 'Integration', {
    apiId,
    integrationType: 'AWS_PROXY',
    integrationUri: handler.functionArn,
    payloadFormatVersion: '2.0',
  });
  // One permission covers all routes, as one for each would outgrow the 20 KB of a function's resource policy.
  handler.addPermission('Gateway', {
    principal: new ServicePrincipal('apigateway.amazonaws.com'),
    sourceArn: Stack.of(scope).formatArn({ service: 'execute-api', resource: apiId, resourceName: '*/*' }),
  });
  // Turning a canary on or off changes what the gateway invokes, which it must be allowed to before it is told to.
  integration.node.addDependency(handler.node.findChild('Gateway'));
  const authorizer = props.verifyInFunction
    ? undefined
    : new CfnAuthorizer(scope, 'Authorizer', {
        apiId,
        name: Names.uniqueResourceName(service, { maxLength: 128 }),
        authorizerType: 'JWT',
        identitySource: ['$request.header.Authorization'],
        jwtConfiguration: { issuer: signIn.deployment.issuer, audience: [...signIn.audiences] },
      });
  const authorization = authorizer && {
    authorizationType: 'JWT',
    authorizerId: authorizer.ref,
    authorizationScopes: props.routeScopes === false ? undefined : [...signIn.routeScopes],
  };

  for (const { method, path, open } of manifest.routes) {
    // A team's own API may have a health route already, and no MCP client needs one.
    if (props.httpApi && path === paths.health) continue;
    // The id leaves out parameter names, so that renaming one updates the route in place. CloudFormation would
    // otherwise create the new route before it deletes the old, and the two would clash.
    const id = `${method} ${path.replace(/\{\w+/g, '{').replaceAll('/', ' ')}`;
    const route = new CfnRoute(scope, id, {
      apiId,
      routeKey: `${method} ${path}`,
      target: `integrations/${integration.ref}`,
      ...(open || !authorization ? { authorizationType: 'NONE' } : authorization),
    });
    if (open || !authorization) acknowledgeNagRules(route, 'APIG4');
  }
}
