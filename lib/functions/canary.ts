import { Alarm, ComparisonOperator, TreatMissingData, type Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { LambdaDeploymentConfig, LambdaDeploymentGroup, TrafficRouting } from 'aws-cdk-lib/aws-codedeploy';
import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Duration, Token } from 'aws-cdk-lib/core';
import { Construct } from 'constructs';
import { isObject } from '../../src/json/values.js';
import { acknowledgeNagRules } from '../acknowledgements.js';
import { aliasName, aliasOf } from './alias.js';
import type { Functions } from './functions.js';
import { minute, type AppMetrics } from '../monitoring/metrics.js';
import type { CanaryProps, McpServiceProps } from '../props.js';

function settingsOf(canary: true | CanaryProps): Required<CanaryProps> {
  if (canary !== true && !isObject(canary))
    throw new Error(`canary is ${JSON.stringify(canary)}. Give true, or an object: { percent?, minutes?, errors? }.`);
  const { percent = 10, minutes = 5, errors = 1 }: CanaryProps = canary === true ? {} : canary;
  const check = (name: string, value: number, most: number): void => {
    if (Token.isUnresolved(value) || (Number.isInteger(value) && value >= 1 && value <= most)) return;
    throw new Error(`canary.${name} is ${JSON.stringify(value)}. Give a whole number from 1 to ${most}.`);
  };
  check('percent', percent, 99);
  // CodeDeploy gives a Lambda deployment two days at most.
  check('minutes', minutes, 2880);
  check('errors', errors, 1_000_000);
  return { percent, minutes, errors };
}

/** The alarms on the version of a function that is being deployed. They must not refer to its alias, which waits for them. */
function createVersionAlarms(scope: Construct, target: LambdaFunction, metrics: AppMetrics, errors: number): Alarm[] {
  const { functionName } = target;
  const { version } = target.currentVersion;
  const create = (id: string, metric: Metric, meaning: string): Alarm =>
    new Alarm(scope, `${target.node.id}${id}`, {
      // A new name makes a new alarm. An updated one would keep its state, so the old version's errors would stop the fix.
      alarmName: `${functionName}-v${version}-${id}`,
      alarmDescription: `This version ${meaning}. During a deployment, that rolls it back.`,
      metric,
      threshold: errors,
      evaluationPeriods: 1,
      comparisonOperator: ComparisonOperator.GREATER_THAN_OR_EQUAL_TO_THRESHOLD,
      treatMissingData: TreatMissingData.NOT_BREACHING,
    });
  // A failed tool call is an HTTP 200 and a successful invocation, so only the function's own metric shows it.
  const internal = metrics.sum('mcp.version.errors.count', { function_version: `${functionName}:${version}` });
  // A version that cannot start writes no metric, so Lambda's own count is watched too.
  const dimensionsMap = {
    FunctionName: functionName,
    Resource: `${functionName}:${aliasName}`,
    ExecutedVersion: version,
  };
  return [
    create('InternalErrors', internal, 'has calls that throw or pass their deadline'),
    create('Crashes', target.metricErrors({ dimensionsMap, period: minute }), 'crashes or cannot start'),
  ];
}

interface Deployed {
  readonly functions: Functions;
  readonly appMetrics: AppMetrics;
}

/** Has CodeDeploy shift requests to each new version gradually, and roll back if either function's new version fails. */
export function createCanary(service: Construct, { canary }: McpServiceProps, deployed: Deployed): void {
  if (!canary) return;
  const { percent, minutes, errors } = settingsOf(canary);
  const { handler, worker } = deployed.functions;
  const scope = new Construct(service, 'Canary');
  const alias = aliasOf(handler);
  // The worker moves first and all at once, so that it knows every task that a new request can start.
  if (worker) alias.node.addDependency(aliasOf(worker));
  const trafficRouting = TrafficRouting.timeBasedCanary({ percentage: percent, interval: Duration.minutes(minutes) });
  const group = new LambdaDeploymentGroup(scope, 'Group', {
    alias,
    deploymentConfig: new LambdaDeploymentConfig(scope, 'Config', { trafficRouting }),
    alarms: (worker ? [handler, worker] : [handler]).flatMap((each) =>
      createVersionAlarms(scope, each, deployed.appMetrics, errors),
    ),
  });
  acknowledgeNagRules(group.role, 'IAM4');
}
