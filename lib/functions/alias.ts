import { Alias, type Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import type { McpServiceProps } from '../props.js';

/** The name of the alias that a canary moves from one version to the next. */
export const aliasName = 'live';

/** The alias of a function's current version, which is created on first use. */
export function aliasOf(target: LambdaFunction): Alias {
  const existing = target.node.tryFindChild('Live') as Alias | undefined;
  return existing ?? new Alias(target, 'Live', { aliasName, version: target.currentVersion });
}

/** What the gateway or the queue invokes: with a canary the function's alias, and otherwise the function. */
export function invokedFormOf(target: LambdaFunction, { canary }: McpServiceProps): LambdaFunction | Alias {
  return canary ? aliasOf(target) : target;
}
