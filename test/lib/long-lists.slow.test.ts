import { jest } from '@jest/globals';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { lambdaHandler } from 'gatehouse-mcp/lambda';
import { dummyCredentials } from '../../src/dev/local/lambda/environment.js';
import { startMock } from '../features/connections/mock.js';
import { appWith } from './apps.js';
import { outside, read, serviceOf, synth } from './template.js';
import { identityProviders } from './variants.js';

const run = (_input: unknown, { caller: { tenant, roles } }: any) => ({ tenant, roles });
const app = appWith({ whoami: { rest: 'GET /whoami', run } }, { tenant: 'tenant' });
const many = <Value>(count: number, valueOf: (index: number) => Value) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`customer-${index}`, valueOf(index)]));
const machines = (count: number, role = 'clerk') =>
  many(count, (index) => ({ roles: [role], tenant: `tenant-${index}` }));

afterEach(() => void jest.restoreAllMocks());

test.each([
  ['49 Cognito clients', { machineClients: machines(49) }],
  ['150 that the function verifies', { machineClients: machines(150), verifyInFunction: true }],
  ["400 of another issuer's", { ...outside, machineClients: machines(400) }],
  ['300 identity providers', { cognito: { identityProviders: many(300, () => identityProviders.globex) } }],
])("%s take none of Lambda's 4 KB of variables", (_case, settings) => {
  const { stack } = serviceOf({ app, ...settings });
  const { variables } = read(stack);
  expect(JSON.stringify(variables())).not.toContain('customer');
  expect(Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('4096'))).toEqual([]);
});

test('a few need no secret', () => {
  expect(synth({ app, machineClients: machines(3) }).all('SecretsManager::Secret')).toEqual([]);
});

test('more than a secret holds are refused', () => {
  expect(() => serviceOf({ app, ...outside, machineClients: machines(2000) })).toThrow(/a secret holds 65536/);
});

test("a change to one client changes the function's variables, so that no instance keeps the old list", () => {
  const variablesWith = (role: string) => synth({ app, machineClients: machines(20, role) }).variables();
  expect(variablesWith('clerk')).toEqual(variablesWith('clerk'));
  expect(variablesWith('clerk')).not.toEqual(variablesWith('admin'));
});

test("the function reads the stack's secret once, and a machine has its roles and tenant", async () => {
  const template = synth({ app, machineClients: machines(20), origin: 'https://mcp.example.com' });
  const { SecretString } = template.one('SecretsManager::Secret');
  expect(template.statements()).toContainEqual({
    Effect: 'Allow',
    Action: 'secretsmanager:GetSecretValue',
    Resource: '<McpLists>',
  });
  const secretsManager = await startMock(() => Response.json({ SecretString }));
  const local = {
    ...dummyCredentials,
    AWS_ENDPOINT_URL: secretsManager.url,
    POWERTOOLS_LOG_LEVEL: 'SILENT',
    POWERTOOLS_METRICS_DISABLED: 'true',
  };
  jest.replaceProperty(process, 'env', { ...template.variables(), ...local });
  const [handler, id] = [lambdaHandler(app), '<McpMachinecustomer19>'];
  const authorizer = { jwt: { claims: { sub: id, client_id: id, scope: 'https://mcp.example.com/mcp/mcp:tools' } } };
  const event: any = { rawPath: '/whoami', headers: {}, requestContext: { http: { method: 'GET' }, authorizer } };
  const answers = await Promise.all([handler(event), handler(event)]).finally(() => secretsManager.close());
  for (const { body } of answers) expect(JSON.parse(body!)).toEqual({ tenant: 'tenant-19', roles: ['clerk'] });
  expect(secretsManager.seen.map(({ body }) => JSON.parse(body))).toEqual([{ SecretId: '<McpLists>' }]);
});
