import { Annotations } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import type { Manifest } from '../../src/manifest.js';

/** API Gateway answers these itself, for its own health checks. */
const gatewayPaths = ['/ping', '/sping'];
const mostAudiences = 50;
const routesByDefault = 300;

/** Refuses a route that would never reach the function, and warns of more routes than an account starts with. */
export function checkRoutes(service: Construct, routes: Manifest['routes']): void {
  const taken = routes.find(({ path }) => gatewayPaths.includes(path));
  if (taken) {
    throw new Error(
      `API Gateway answers ${taken.path} itself, so ${taken.method} ${taken.path} would never reach the app. Choose another path.`,
    );
  }
  if (routes.length <= routesByDefault) return;
  Annotations.of(service).addWarningV2(
    'gatehouse:route-quota',
    `The service has ${routes.length} routes, and an HTTP API takes ${routesByDefault} by default. ` +
      'Raise "Routes per HTTP API" in Service Quotas before you deploy, or give fewer operations a REST route.',
  );
}

/** Refuses more audiences than a JWT authorizer takes. */
export function checkAudiences(audiences: readonly string[]): void {
  if (audiences.length <= mostAudiences) return;
  throw new Error(
    `The authorizer would have ${audiences.length} audiences, and API Gateway allows ${mostAudiences}. ` +
      'List fewer in audience or, with Cognito, fewer machineClients: each is an audience. Or set verifyInFunction.',
  );
}
