import { appWith } from './apps.js';
import { serviceOf, synth } from './template.js';

const app = appWith({ pay: { task: 'optional', asks: { review: { approval: { roles: ['finance-lead'] } } } } });
const resource = 'https://mcp.example.com/mcp';
const template = synth({ app, origin: 'https://mcp.example.com' });

test('the routes are behind the authorizer, and the approvers have a group', () => {
  for (const route of ['GET /_approvals', 'POST /_approvals/{id}'])
    expect(template.routes()[route].AuthorizationType).toBe('JWT');
  expect(template.routes()['POST /_ask/{ticket}'].AuthorizationType).toBe('NONE');
  expect(template.one('Cognito::UserPoolGroup').GroupName).toBe('finance-lead');
});

test("only the staff's client is granted approvals:decide, and the page's gets the base scope", () => {
  const clients = template.all('Cognito::UserPoolClient');
  const deciding = clients.filter(({ AllowedOAuthScopes }) => /approvals:decide/.test(AllowedOAuthScopes));
  expect(deciding.map(({ CallbackURLs }) => CallbackURLs)).toEqual([['http://127.0.0.1:33419/callback']]);
  const page = clients.find(({ CallbackURLs }) => CallbackURLs[0].endsWith('/_ask/callback'));
  expect(page.AllowedOAuthScopes).toEqual(['openid', `${resource}/mcp:tools`]);
});

test("with an outside issuer, the page takes the service's audience", () => {
  const outside = { issuer: 'https://login.example.com/', audience: 'api://billing', pageClientId: 'page' };
  expect(synth({ app, ...outside }).deployment().pageAudiences).toEqual(['api://billing']);
});

test('a machine client cannot be given the scope', () => {
  const machineClients = { job: { scopes: ['approvals:decide'] } };
  expect(() => serviceOf({ app, machineClients })).toThrow(/only a person can approve/);
});

test('an alarm rings when one notify is given up', () => {
  const alarms = template
    .all('CloudWatch::Alarm')
    .filter((alarm) => /approvals.unnotified/.test(JSON.stringify(alarm)));
  expect(alarms).toMatchObject([{ Threshold: 1, EvaluationPeriods: 1 }]);
});
