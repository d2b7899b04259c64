import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { GatewayVpcEndpointAwsService, InterfaceVpcEndpointAwsService, Port } from 'aws-cdk-lib/aws-ec2';
import { SecurityGroup, SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Stack } from 'aws-cdk-lib/core';
import { McpService, type McpServiceProps } from 'gatehouse-mcp/cdk';
import { appWith, connectedApp, fullApp, plainApp } from './apps.js';
import { read, serviceOf, synth, unbundled } from './template.js';

const isolated = { subnetConfiguration: [{ name: 'Private', subnetType: SubnetType.PRIVATE_ISOLATED }] };
const tasksApp = appWith({ export: { task: 'optional' } }, { audit: true });

/** What `cdk synth --strict` would fail on. */
const warningsOf = (stack: Stack) =>
  Annotations.fromStack(stack)
    .findWarning('*', Match.anyValue())
    .map(({ entry }) => entry.data);

function inVpc(app: McpServiceProps['app'], settings: object, vpcIsApart = false) {
  const cdk = unbundled({ '@aws-cdk/core:defaultCrossStackReferences': 'strong' });
  const stack = new Stack(cdk, 'Test');
  const vpc = new Vpc(vpcIsApart ? new Stack(cdk, 'Network') : stack, 'Vpc', settings);
  const service = new McpService(stack, 'Mcp', { app, entry: 'src/handler.ts', functionSettings: { vpc } });
  return { stack, vpc, service };
}

test("the manual's recipe has no warning", () => {
  const { stack, vpc, service } = inVpc(fullApp, {});
  service.connections.allowTo(new SecurityGroup(stack, 'Database', { vpc }), Port.POSTGRES);
  expect(read(stack).one('EC2::SecurityGroupIngress').FromPort).toBe(5432);
  expect(warningsOf(stack)).toEqual([]);
});

test('isolated subnets get a warning that names each endpoint that they lack', () => {
  const { stack, vpc } = inVpc(tasksApp, isolated);
  vpc.addGatewayEndpoint('Table', { service: GatewayVpcEndpointAwsService.DYNAMODB });
  expect(warningsOf(stack)).toEqual([expect.stringMatching(/no endpoint for sqs, logs\. /)]);
});

test.each([false, true])('with every endpoint they get none, if the VPC has a stack of its own: %s', (isApart) => {
  const { stack, vpc } = inVpc(tasksApp, isolated, isApart);
  vpc.addGatewayEndpoint('Table', { service: GatewayVpcEndpointAwsService.DYNAMODB });
  vpc.addInterfaceEndpoint('Queue', { service: InterfaceVpcEndpointAwsService.SQS });
  vpc.addInterfaceEndpoint('Logs', { service: InterfaceVpcEndpointAwsService.CLOUDWATCH_LOGS });
  expect(warningsOf(stack)).toEqual([]);
});

test('an app that calls nothing needs no way out, and one that calls the internet is told', () => {
  expect(warningsOf(inVpc(plainApp, isolated).stack)).toEqual([]);
  expect(warningsOf(inVpc(connectedApp, isolated).stack)).toEqual([
    expect.stringContaining('internet for the issuer, the connection'),
    expect.stringContaining('no endpoint for dynamodb, sqs, secretsmanager.'),
  ]);
});

test('reserved concurrency limits the request function, and the worker keeps the limit of its queue', () => {
  const { stack } = serviceOf({ app: fullApp, functionSettings: { reservedConcurrentExecutions: 20 } });
  const { all, one } = read(stack);
  expect(all('Lambda::Function').map((each) => [each.Timeout, each.ReservedConcurrentExecutions])).toEqual([
    [29, 20],
    [900, undefined],
  ]);
  expect(one('Lambda::EventSourceMapping').ScalingConfig).toEqual({ MaximumConcurrency: 5 });
  expect(warningsOf(stack)).toEqual([]);
  expect(() => synth({ functionSettings: { reservedConcurrentExecutions: 1.5 } })).toThrow('Give a whole number');
});

test('deadLetterQueue is the queue that messages go to when they keep failing', () => {
  const { stack, service } = serviceOf({ app: fullApp });
  const redrives = Object.values<any>(read(stack).json.Resources).flatMap(
    ({ Properties }) => Properties?.RedrivePolicy ?? [],
  );
  expect(redrives).toMatchObject([{ deadLetterTargetArn: stack.resolve(service.deadLetterQueue!.queueArn) }]);
  expect(serviceOf().service.deadLetterQueue).toBeUndefined();
});
