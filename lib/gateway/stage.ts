import { Aws, Token } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { metricNamespace } from '../../src/core/metrics.js';
import type { McpServiceProps } from '../props.js';

/** The CloudWatch namespace of the function's metrics. Each stage has its own, unless `metricNamespace` names one. */
export function metricNamespaceOf({ stage, metricNamespace: chosen }: McpServiceProps): string {
  if (stage === undefined) return chosen ?? metricNamespace;
  if (typeof stage !== 'string' || !(Token.isUnresolved(stage) || /^[\w-]{1,64}$/.test(stage)))
    throw new Error(`stage is ${JSON.stringify(stage)}. Give up to 64 letters, digits, _ and -, such as "prod".`);
  return chosen ?? `${metricNamespace}/${stage}`;
}

/** The app's name with its stage, by which people tell one deployment's API and alarms from another's. */
export function stagedNameOf({ app, stage }: McpServiceProps): string {
  return stage === undefined ? app.name : `${app.name} (${stage})`;
}

/** A dashboard's name that starts with the stage. It has the region too, as all regions share one list of dashboards. */
export function dashboardNameOf(scope: Construct, { stage }: McpServiceProps): string | undefined {
  return stage && `${stage}-${Aws.STACK_NAME}-${Aws.REGION}-${scope.node.addr.slice(2, 8)}`;
}
