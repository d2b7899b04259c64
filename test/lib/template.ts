import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Template } from 'aws-cdk-lib/assertions';
import { App, Stack } from 'aws-cdk-lib/core';
import { McpService, type McpServiceProps } from 'gatehouse-mcp/cdk';
import { ReferenceStack } from '../../lib/stack.js';
import { plainApp } from './apps.js';

export type Settings = Partial<McpServiceProps> | ((stack: Stack) => Partial<McpServiceProps>);

export const outside = { issuer: 'https://login.example.com/', audience: 'api://billing' };
export const certificateArn = 'arn:aws:acm:eu-west-1:111122223333:certificate/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f';
export const edgeCertificateArn = certificateArn.replace('eu-west-1', 'us-east-1');
export const webAclArn = 'arn:aws:wafv2:us-east-1:111122223333:global/webacl/mcp/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f';

const flags = JSON.parse(readFileSync('cdk.json', 'utf8')).context;
// CDK removes its own temporary folders on an exit event that jest does not pass on.
const assemblies = mkdtempSync(join(tmpdir(), 'gatehouse-cdk-'));
afterAll(() => rmSync(assemblies, { recursive: true }));

/** A CDK app with cdk.json's flags that bundles nothing. */
export const unbundled = (context = {}) =>
  new App({
    outdir: mkdtempSync(join(assemblies, 'app-')),
    autoSynth: false,
    context: { ...flags, 'aws:cdk:bundling-stacks': [], ...context },
  });

export function serviceOf(settings: Settings = {}) {
  const stack = new Stack(unbundled(), 'Test');
  const props = typeof settings === 'function' ? settings(stack) : settings;
  return { stack, service: new McpService(stack, 'Mcp', { app: plainApp, entry: 'src/handler.ts', ...props }) };
}

/** Works out intrinsic functions, with `<Id>` or `<Id.Attribute>` for what only a deployment knows. */
export function plain(value: any): any {
  if (Array.isArray(value)) return value.map(plain);
  if (typeof value !== 'object' || value === null) return value;
  const name = (id: string) => id.replace(/[0-9A-F]{8}$/, '');
  if (value.Ref) return `<${name(value.Ref)}>`;
  if (value['Fn::GetAtt']) return `<${name(value['Fn::GetAtt'][0])}.${value['Fn::GetAtt'][1]}>`;
  if (value['Fn::Join']) return plain(value['Fn::Join'][1]).join(value['Fn::Join'][0]);
  if (value['Fn::Select']?.[1]['Fn::Split']) return `<part of ${plain(value['Fn::Select'][1]['Fn::Split'][1])}>`;
  if (value['Fn::ImportValue']) return '<import>';
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, plain(member)]));
}

/** Reads a stack's template. `Template` itself throws on a circular dependency. */
export function read(stack: Stack) {
  const json = Template.fromStack(stack).toJSON();
  const resources = (type: string): any[] =>
    Object.values<any>(plain(json.Resources)).filter(({ Type }) => Type === `AWS::${type}`);
  const all = (type: string): any[] => resources(type).map(({ Properties }) => Properties);
  const one = (type: string) => {
    expect(all(type)).toHaveLength(1);
    return all(type)[0];
  };
  const variables = () => all('Lambda::Function')[0].Environment.Variables;
  return {
    json,
    resources,
    all,
    one,
    variables,
    deployment: () => JSON.parse(variables().GATEHOUSE_DEPLOYMENT),
    routes: () => Object.fromEntries(all('ApiGatewayV2::Route').map((route) => [route.RouteKey, route])),
    statements: () => all('IAM::Policy').flatMap(({ PolicyDocument }) => PolicyDocument.Statement),
    widgets: (): any[] => JSON.parse(one('CloudWatch::Dashboard').DashboardBody).widgets,
    output: (key: string) => plain(json.Outputs[key]?.Value),
  };
}

export const synth = (settings?: Settings) => read(serviceOf(settings).stack);
export const reference = (context = {}) => new ReferenceStack(unbundled(context), 'Gatehouse');
