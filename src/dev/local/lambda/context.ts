import type { Context } from 'aws-lambda';
import { accountId } from '../gateway/event.js';

/** The region that local ARNs name. */
export const region = 'us-east-1';

/** The members of Lambda's context that are the same for every invocation. */
export function functionContext(
  functionName = 'local',
): Omit<Context, 'awsRequestId' | 'getRemainingTimeInMillis' | 'done' | 'fail' | 'succeed'> {
  return {
    callbackWaitsForEmptyEventLoop: false,
    functionName,
    functionVersion: '$LATEST',
    invokedFunctionArn: `arn:aws:lambda:${region}:${accountId}:function:${functionName}`,
    memoryLimitInMB: '1024',
    logGroupName: `/aws/lambda/${functionName}`,
    logStreamName: 'local',
  };
}
