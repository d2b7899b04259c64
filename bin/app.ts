import { App } from 'aws-cdk-lib/core';
import { ReferenceStack } from '../lib/stack.js';

try {
  new ReferenceStack(new App(), 'Gatehouse');
} catch (error) {
  // A wrong setting's message names the fix, which a stack trace would bury. `cdk --debug` shows the trace.
  if (process.env.CDK_DEBUG || !(error instanceof Error)) throw error;
  console.error(error.message);
  process.exit(1);
}
