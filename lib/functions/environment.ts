import type { Function as LambdaFunction } from 'aws-cdk-lib/aws-lambda';
import { Annotations, Stack, Token, Tokenization } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { moduleSwitches, variables } from '../../src/aws/environment.js';
import { catalogOf } from '../../src/app.js';
import type { App } from '../../src/core/definitions/app.js';
import type { Deployment } from '../../src/core/deployment.js';

/** The variable through which Powertools learns the namespace. */
export const namespaceVariable = 'POWERTOOLS_METRICS_NAMESPACE';

const mostEnvironmentBytes = 4096;
// A guess at the size of a CDK token's value, such as an id or an ARN, which is known only once deployed.
const bytesPerToken = 64;

/** The module switches among variables whose values are known at synth. */
export function switchesKnownAtSynth(environment: Readonly<Record<string, string>> = {}): Record<string, boolean> {
  return moduleSwitches(
    Object.fromEntries(Object.entries(environment).filter(([, text]) => !Token.isUnresolved(text))),
  );
}

/** A text's bytes: those that are known at synth, and the likely number once its tokens have their values. */
export function sizeOf(text: string): { readonly known: number; readonly likely: number } {
  const { tokens } = Tokenization.reverseString(text);
  const known = tokens.reduce((bytes, token) => bytes - Token.asString(token).length, Buffer.byteLength(text));
  return { known, likely: known + tokens.length * bytesPerToken };
}

function checkSize(scope: Construct, environment: Readonly<Record<string, string>>): void {
  const { known, likely } = sizeOf(Object.entries(environment).flat().join(''));
  const advice = 'Keep large values in Parameter Store or a secret, or list fewer allowedOrigins.';
  if (known > mostEnvironmentBytes)
    throw new Error(
      `The functions' variables take over ${known} bytes, and Lambda allows ${mostEnvironmentBytes}. ${advice}`,
    );
  if (likely > mostEnvironmentBytes) {
    const warning = `Once deployed, the functions' variables may pass Lambda's ${mostEnvironmentBytes} bytes. ${advice}`;
    Annotations.of(scope).addWarningV2('gatehouse:environment-size', warning);
  }
}

interface Configuration {
  readonly app: App;
  readonly deployment: Deployment;
  /** The variables that Gatehouse sets besides the deployment, such as the table's name. */
  readonly serviceVariables: Readonly<Record<string, string>>;
}

/** Sets Gatehouse's variables on the functions, and returns a function that checks and sets one of a team's own. */
export function configureEnvironment(
  scope: Construct,
  functions: readonly LambdaFunction[],
  { app, deployment, serviceVariables }: Configuration,
): (name: string, value: string) => void {
  const set = (name: string, value: string): void => {
    for (const each of functions) each.addEnvironment(name, value);
  };
  set(variables.deployment, Stack.of(scope).toJsonString(deployment));
  for (const [name, value] of Object.entries(serviceVariables)) set(name, value);
  // The size is measured on plain JSON, as toJsonString gives a CDK token whose length is not that of its value.
  const measured: Record<string, string> = { ...serviceVariables, [variables.deployment]: JSON.stringify(deployment) };
  checkSize(scope, measured);

  return (name, value) => {
    if (name === namespaceVariable)
      throw new Error(`${name} would hide the metrics from the dashboard and alarms. Set metricNamespace instead.`);
    if (name.endsWith('_SECRET') && Object.hasOwn(serviceVariables, `${name}_ID`))
      throw new Error(
        `${name} is read only on your machine, and would put the secret in the template. Fill in the stack's secret after deploying, or pass your own in connectionSecrets.`,
      );
    if (Object.values<string>(variables).includes(name) || Object.hasOwn(serviceVariables, name))
      throw new Error(`McpService sets ${name} itself. Choose another name for your variable.`);
    // This throws if the variable switches a module that the app lacks, which would stop the function from starting.
    catalogOf(app, switchesKnownAtSynth({ [name]: value }));
    measured[name] = value;
    checkSize(scope, measured);
    set(name, value);
  };
}
