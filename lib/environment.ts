import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Annotations, Stack, Token, Tokenization } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { moduleSwitches, variables } from '../src/aws/environment.js';
import type { App } from '../src/core/app.js';
import { catalogOf } from '../src/core/catalog.js';
import type { Deployment } from '../src/core/deployment.js';

/** The variable through which Powertools learns the namespace. */
export const namespaceVariable = 'POWERTOOLS_METRICS_NAMESPACE';

const lambdaLimit = 4096;
// A guess at a value that only the deployment knows, such as an id or an ARN.
const unknownBytes = 64;

/** The module switches among variables whose values are known at synth. */
export function knownSwitches(environment: Readonly<Record<string, string>> = {}): Record<string, boolean> {
  return moduleSwitches(
    Object.fromEntries(Object.entries(environment).filter(([, text]) => !Token.isUnresolved(text))),
  );
}

function checkSize(scope: Construct, environment: Readonly<Record<string, string>>): void {
  const text = Object.entries(environment).flat().join('');
  const { tokens } = Tokenization.reverseString(text);
  const known = tokens.reduce((bytes, token) => bytes - Token.asString(token).length, Buffer.byteLength(text));
  const advice = 'Keep large values in Parameter Store or a secret, or list fewer machineClients or allowedOrigins.';
  if (known > lambdaLimit)
    throw new Error(`The functions' variables take over ${known} bytes, and Lambda allows ${lambdaLimit}. ${advice}`);
  if (known + tokens.length * unknownBytes > lambdaLimit) {
    const warning = `Once deployed, the functions' variables may pass Lambda's ${lambdaLimit} bytes. ${advice}`;
    Annotations.of(scope).addWarningV2('gatehouse:environment-size', warning);
  }
}

interface Configuration {
  readonly app: App;
  readonly deployment: Deployment;
  /** Gatehouse's other variables. */
  readonly own: Readonly<Record<string, string>>;
}

/** Sets Gatehouse's variables on the functions, and gives the way to set a team's own, which it checks. */
export function configure(
  scope: Construct,
  functions: readonly LambdaFunction[],
  { app, deployment, own }: Configuration,
): (name: string, value: string) => void {
  const set = (name: string, value: string): void => {
    for (const each of functions) each.addEnvironment(name, value);
  };
  set(variables.deployment, Stack.of(scope).toJsonString(deployment));
  for (const [name, value] of Object.entries(own)) set(name, value);
  // toJsonString gives one opaque token, whose length says nothing.
  const measured: Record<string, string> = { ...own, [variables.deployment]: JSON.stringify(deployment) };
  checkSize(scope, measured);

  return (name, value) => {
    if (name === namespaceVariable)
      throw new Error(`${name} would hide the metrics from the dashboard and alarms. Set metricNamespace instead.`);
    if (Object.values<string>(variables).includes(name))
      throw new Error(`McpService sets ${name} itself. Choose another name for your variable.`);
    // A switch for no module would stop the function from starting.
    catalogOf(app, knownSwitches({ [name]: value }));
    measured[name] = value;
    checkSize(scope, measured);
    set(name, value);
  };
}
