import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { UserPool } from 'aws-cdk-lib/aws-cognito';
import { Alias, Key } from 'aws-cdk-lib/aws-kms';
import { Stack } from 'aws-cdk-lib/core';
import { McpService } from 'gatehouse-mcp/cdk';
import { fullApp } from './apps.js';
import { seriesOf } from './series.js';
import { outside, read, reference, serviceOf, synth, unbundled, type Settings } from './template.js';

const keyArn = 'arn:aws:kms:eu-west-1:111122223333:key/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f';

describe('stage', () => {
  test.each<[Settings, string]>([
    [{}, 'Gatehouse'],
    [{ stage: 'prod' }, 'Gatehouse/prod'],
    [{ stage: 'staging' }, 'Gatehouse/staging'],
    [{ stage: 'prod', metricNamespace: 'Billing' }, 'Billing'],
  ])('with %j the function writes to %s, and the dashboard and alarms read only that', (settings, expected) => {
    const template = synth(settings);
    const own = seriesOf(template).filter(({ namespace }) => !namespace.startsWith('AWS/'));
    expect(new Set(own.map(({ namespace }) => namespace))).toEqual(new Set([expected]));
    expect(template.variables().POWERTOOLS_METRICS_NAMESPACE).toBe(expected);
  });

  test('is named by the API, the dashboard and every alarm, and moves no resource', () => {
    const template = synth({ app: fullApp, stage: 'prod' });
    expect(template.one('ApiGatewayV2::Api').Name).toBe('billing (prod)');
    expect(template.one('ApiGatewayV2::Stage').StageName).toBe('$default');
    expect(template.one('CloudWatch::Dashboard').DashboardName).toMatch(/^prod-<AWS::StackName>-<AWS::Region>-\w{6}$/);
    const named = template.all('CloudWatch::Alarm').map(({ AlarmDescription }) => AlarmDescription.split(':')[0]);
    expect(new Set(named)).toEqual(new Set(['billing (prod)']));
    expect(Object.keys(template.json.Resources)).toEqual(Object.keys(synth({ app: fullApp }).json.Resources));
  });
});

describe('encryptionKey', () => {
  const template = synth((stack) => ({ app: fullApp, firewall: {}, encryptionKey: new Key(stack, 'Key') }));
  const keyPolicy: any[] = template.one('KMS::Key').KeyPolicy.Statement;
  const servicesIn = (policy: any[]) => policy.flatMap(({ Principal }) => Principal.Service ?? []).sort();

  test.each([
    ['DynamoDB::Table', 'SSESpecification.KMSMasterKeyId'],
    ['SQS::Queue', 'KmsMasterKeyId'],
    ['SecretsManager::Secret', 'KmsKeyId'],
    ['Logs::LogGroup', 'KmsKeyId'],
    ['Lambda::Function', 'KmsKeyArn'],
    ['Cognito::UserPool', 'KeyConfiguration.KmsKeyArn'],
  ])('encrypts each %s', (type, property) => {
    expect(template.all(type)).not.toEqual([]);
    for (const resource of template.all(type)) expect(resource).toHaveProperty(property, '<Key.Arn>');
  });

  test.each([
    ['dynamodb', ['kms:Decrypt']],
    ['secretsmanager', ['kms:Decrypt']],
    ['sqs', ['kms:Decrypt', 'kms:GenerateDataKey']],
    ['logs', ['kms:Decrypt', 'kms:GenerateDataKey']],
  ])('lets the functions use it through %s', (service, actions) => {
    const via = expect.arrayContaining([`${service}.<AWS::Region>.amazonaws.com`]);
    expect(template.statements()).toContainEqual({
      Effect: 'Allow',
      Resource: '<Key.Arn>',
      Action: expect.arrayContaining(actions),
      Condition: { StringEquals: { 'kms:ViaService': via } },
    });
  });

  test('lets the functions use it in no other way', () => {
    const onKey = template.statements().filter(({ Action }) => /kms:/.test(String(Action)));
    expect(onKey.map(({ Condition }) => Object.keys(Condition?.StringEquals ?? {}))).toEqual([['kms:ViaService']]);
  });

  test('lets CloudWatch Logs and Cognito use it, for this account alone', () => {
    expect(servicesIn(keyPolicy)).toEqual([
      'cognito-idp.amazonaws.com',
      'identitystore.amazonaws.com',
      'logs.<AWS::Region>.amazonaws.com',
    ]);
    for (const { Principal, Condition } of keyPolicy)
      expect(JSON.stringify([Principal, Condition])).toContain('<AWS::AccountId>');
  });

  test('may belong to another stack, and is opened to Cognito only for a new pool', () => {
    const app = unbundled();
    const keys = new Stack(app, 'Keys');
    const stack = new Stack(app, 'Test');
    const encryptionKey = new Key(keys, 'Key');
    new McpService(stack, 'Mcp', { app: fullApp, entry: 'src/handler.ts', ...outside, encryptionKey });
    expect(read(stack).one('DynamoDB::Table').SSESpecification.KMSMasterKeyId).toBe('<import>');
    expect(servicesIn(read(keys).one('KMS::Key').KeyPolicy.Statement)).toEqual(['logs.<AWS::Region>.amazonaws.com']);
    expect(keys.dependencies).toEqual([]);
  });

  test('gets a warning when it is imported, as its policy cannot be changed', () => {
    const warning = Match.stringLikeRegexp('CloudWatch Logs and Cognito use the key');
    Annotations.fromStack(reference({ encryptionKeyArn: keyArn })).hasWarning('*', warning);
    const { stack } = serviceOf((stack) => ({ encryptionKey: new Key(stack, 'Key') }));
    Annotations.fromStack(stack).hasNoWarning('*', Match.anyValue());
  });

  test("gives way to a key of the variables' own", () => {
    const { KmsKeyArn } = synth((stack) => ({
      encryptionKey: new Key(stack, 'Key'),
      functionSettings: { environmentEncryption: new Key(stack, 'Variables') },
    })).one('Lambda::Function');
    expect(KmsKeyArn).toBe('<Variables.Arn>');
  });
});

test('deletionProtection guards the table and the pool, and no rollback tries to delete them', () => {
  const template = read(reference({ deletionProtection: 'true' }));
  expect([...template.resources('DynamoDB::Table'), ...template.resources('Cognito::UserPool')]).toMatchObject([
    { DeletionPolicy: 'Retain', Properties: { DeletionProtectionEnabled: true } },
    { DeletionPolicy: 'Retain', Properties: { DeletionProtection: 'ACTIVE' } },
  ]);
});

test('cognito.mfa requires an authenticator app', () => {
  expect(read(reference({ mfa: 'required' })).one('Cognito::UserPool')).toMatchObject({
    MfaConfiguration: 'ON',
    EnabledMfas: ['SOFTWARE_TOKEN_MFA'],
  });
});

test.each<[Settings, RegExp]>([
  [{ stage: '' }, /stage is "". Give up to 64 letters/],
  [{ stage: "Bob's", metricNamespace: 'Billing' }, /stage is "Bob's"/],
  [{ stage: true as never }, /stage is true/],
  [{ deletionProtection: 'false' as never }, /deletionProtection is "false". Write true or false/],
  [{ encryptionKey: keyArn as never }, /not a KMS key.*Key.fromKeyArn/],
  [(stack) => ({ encryptionKey: Alias.fromAliasName(stack, 'Key', 'alias/mine') }), /is an alias/],
  [(stack) => ({ encryptionKey: new Key(stack, 'Key').addAlias('mine') }), /is an alias/],
  [{ cognito: { mfa: true as never } }, /cognito.mfa is true. Write 'required' or 'optional'/],
  [
    (stack) => ({ cognito: { userPool: UserPool.fromUserPoolId(stack, 'Pool', 'eu-west-1_abc'), mfa: 'required' } }),
    /cognito.mfa cannot be set on your own userPool/,
  ],
])('refuses wrong setting %#, with the fix', (settings, message) => {
  expect(() => serviceOf(settings)).toThrow(message);
});
