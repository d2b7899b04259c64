import { HttpApi } from 'aws-cdk-lib/aws-apigatewayv2';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { Topic } from 'aws-cdk-lib/aws-sns';
import type { Stack } from 'aws-cdk-lib/core';
import { fullApp } from './apps.js';
import { certificateArn, outside, reference, serviceOf } from './template.js';

export const domainContext = { domainName: 'mcp.example.com', certificateArn };
export const zoneContext = { hostedZoneId: 'Z0123456789', hostedZoneName: 'example.com' };

/** Stacks that between them hold every resource that the construct can make. */
export const variants: Record<string, () => Stack> = {
  'no context': () => reference(),
  'an outside issuer': () => reference(outside),
  'a custom domain': () => reference({ ...domainContext, ...zoneContext }),
  'an app that stores nothing': () => serviceOf().stack,
  'every option': () =>
    serviceOf((stack) => ({
      app: fullApp,
      allowedOrigins: ['https://app.example.com'],
      verifyInFunction: true,
      machineClients: { nightly: { roles: ['clerk'] } },
      cognito: { clientMetadataUrls: ['https://claude.ai/*'], dynamicRegistration: true, serveIssuerMetadata: true },
      alarmTopic: Topic.fromTopicArn(stack, 'Topic', 'arn:aws:sns:eu-west-1:111122223333:alarms'),
    })).stack,
  "a team's own resources": () =>
    serviceOf((stack) => ({
      app: fullApp,
      httpApi: HttpApi.fromHttpApiAttributes(stack, 'Api', { httpApiId: 'abc123' }),
      origin: 'https://api.example.com',
      cognito: { userPool: UserPool.fromUserPoolId(stack, 'Pool', 'eu-west-1_abc') },
      functionSettings: {
        vpc: Vpc.fromVpcAttributes(stack, 'Vpc', {
          vpcId: 'vpc-0123abcd',
          availabilityZones: ['eu-west-1a'],
          privateSubnetIds: ['subnet-0123abcd'],
          privateSubnetRouteTableIds: ['rtb-0123abcd'],
        }),
      },
    })).stack,
};
