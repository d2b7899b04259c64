import { execFile } from 'node:child_process';
import type { IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { diagnose, type DoctorOptions } from '../../../src/dev/cli/doctor/diagnose.js';
import { checkKeys } from '../../../src/dev/cli/doctor/keys.js';
import { createProbe } from '../../../src/dev/cli/doctor/probe.js';
import { printable, type Finding } from '../../../src/dev/cli/doctor/report.js';
import { listen } from '../../auth/loopback.js';
import { useService } from '../../support/service.js';

const browser = 'https://app.example';
const service = useService({ deployment: { allowedOrigins: [browser] } });

const failures = (findings: Finding[]) => findings.filter(({ status }) => status === 'fail');
const said = ({ step, detail, fix }: Finding) => `${step}: ${detail} ${fix}`;
const run = (...options: string[]) =>
  new Promise<{ code: unknown; text: string }>((resolve) => {
    execFile(process.execPath, ['--import', 'tsx', 'bin/gatehouse.ts', 'doctor', ...options], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, text: stdout + stderr }),
    );
  });

describe('on the local service', () => {
  test('the command passes every step, prints a line for each, and never prints the token', async () => {
    const token = await service.token({ roles: ['operator'] });
    const { code, text } = await run(service.url, '--token', token, '--origin', browser, '--step-up', 'system_info');
    expect(
      text
        .trimEnd()
        .split('\n')
        .map((line) => line.split(/ {2,}/).slice(0, 2).join(' ')),
    ).toEqual([
      'pass challenge',
      'pass bad token',
      'pass metadata',
      'pass issuer',
      'pass S256',
      'pass registration',
      'pass keys',
      expect.stringMatching(/^(pass|warn) issuer speed$/),
      'pass CORS',
      'fact CORS on 401',
      'pass large body',
      'pass rich text',
      'pass token issuer',
      'pass token audience',
      'pass token expiry',
      'pass token scopes',
      'pass list 2025-11-25',
      'pass list 2026-07-28',
      'fact lower-case bearer',
      'pass step-up',
      'fact challenge name',
    ]);
    expect(code).toBe(0);
    for (const part of token.split('.')) expect(text).not.toContain(part);
  });

  test('a failure gives exit code 1, and --json the findings', async () => {
    const { code, text } = await run(`${service.origin}/wrong`, '--json');
    expect(code).toBe(1);
    expect(JSON.parse(text)).toEqual({
      ok: false,
      findings: [
        {
          step: 'challenge',
          status: 'fail',
          detail: expect.stringContaining('404'),
          fix: expect.stringContaining('/mcp'),
        },
      ],
    });
  });

  test('it passes without a token', async () => {
    const findings = await diagnose(service.url);
    expect(failures(findings)).toEqual([]);
    expect(findings.at(-1)).toMatchObject({ step: 'token', status: 'skip' });
  });

  test.each([
    [{ iss: 'https://other.example' }, /^token issuer: .*other\.example/],
    [{ aud: 'https://other.example/mcp' }, /^token audience: .*other\.example.* Ask the issuer for resource=/],
    [{ aud: undefined, client_id: 'robot' }, /^token audience: .*no audience, and the client id "robot"/],
    [{ exp: 1 }, /^token expiry: The token expired/],
    [{ nbf: 2 ** 33 }, /^token expiry: .*not valid yet/],
    [{ scope: 'other' }, /^token scopes: .*not "mcp:tools"/],
    [{ scope: undefined }, /^token scopes: .*no scope claim/],
    [{ token_use: 'id' }, /^token scopes: This is an ID token/],
  ])('it names the cause for a token with %j', async (claims, cause) => {
    const found = failures(await diagnose(service.url, { token: await service.token({ claims }) }));
    expect(found.map(said)).toEqual([
      expect.stringMatching(cause),
      expect.stringMatching(/^list 2025/),
      expect.stringMatching(/^list 2026/),
    ]);
  });

  test.each<[string, string, DoctorOptions, RegExp]>([
    ['a closing slash', '/', {}, /^metadata: .*compare them exactly/],
    ['an origin that is not allowed', '', { origin: 'https://other.example' }, /^CORS: .*allowedOrigins/],
    ['an origin with a path', '', { origin: `${browser}/` }, /^CORS: --origin is not an origin/],
    ['an opaque token', '', { token: 'opaque' }, /^token: .*not a JWT/],
    ['a token with a line break in it', '', { token: 'a\nb' }, /^token: .*Pass only the token/],
  ])('it names %s', async (_, suffix, options, cause) => {
    expect(said(failures(await diagnose(service.url + suffix, options))[0]!)).toMatch(cause);
  });
});

describe('on a service whose challenge is renamed and whose routes have no scope', () => {
  const odd = useService({ renameChallenge: true, routeScopes: false });

  test('it warns of both, and passes', async () => {
    const findings = await diagnose(odd.url, {
      token: await odd.token({ roles: ['operator'] }),
      stepUp: 'system_info',
    });
    expect(failures(findings)).toEqual([]);
    expect(findings.filter(({ status, step }) => status === 'warn' && step !== 'issuer speed').map(said)).toEqual([
      expect.stringMatching(/^bad token: .*scope=""/),
      expect.stringMatching(/^challenge name: .*x-amzn-remapped.*allScopesAtSignIn/),
    ]);
  });
});

describe('on a staged service', () => {
  type Answer = [status: number, body?: object, headers?: Record<string, string>];
  type Changes = (origin: string, request: IncomingMessage, sent: string) => Record<string, Answer>;
  const [metadata, root] = [
    'GET /.well-known/oauth-protected-resource/mcp',
    'GET /.well-known/oauth-protected-resource',
  ];
  const document = 'GET /as/.well-known/openid-configuration';
  const resourceAt = (origin: string) => ({
    resource: `${origin}/mcp`,
    authorization_servers: [`${origin}/as`],
    scopes_supported: ['s'],
  });
  const issuerAt = (origin: string) => ({
    issuer: `${origin}/as`,
    authorization_endpoint: `${origin}/as/auth`,
    token_endpoint: `${origin}/as/token`,
    code_challenge_methods_supported: ['S256'],
    jwks_uri: `${origin}/as/.well-known/jwks.json`,
  });
  const keys = 'GET /as/.well-known/jwks.json';

  async function staged(changes: Changes, options?: DoctorOptions) {
    const requests: { line: string; headers: string }[] = [];
    const { origin, close } = await listen(async (request, response) => {
      const sent = await text(request);
      const line = `${request.method} ${request.url}`;
      requests.push({ line, headers: JSON.stringify(request.headers) });
      const answers: Record<string, Answer> = {
        'POST /mcp': [401],
        [metadata]: [200, resourceAt(origin)],
        [root]: [200, resourceAt(origin)],
        [document]: [200, issuerAt(origin)],
        [keys]: [200, { keys: [{ kty: 'RSA', kid: '1' }] }],
        ...changes(origin, request, sent),
      };
      const [status, body = {}, headers] = answers[line] ?? [404];
      response.writeHead(status, headers).end(JSON.stringify(body));
    });
    return { requests, findings: await diagnose(`${origin}/mcp`, options).finally(close) };
  }

  test.each<[string, Changes, RegExp]>([
    ['no authorizer', () => ({ 'POST /mcp': [200] }), /^challenge: .*Nothing here asks for sign-in/],
    ['a redirect', () => ({ 'POST /mcp': [308, {}, { location: '/mcp/' }] }), /^challenge: .*redirects to "\/mcp\/"/],
    [
      'a 403 for a bad token',
      (_, { headers }) => ({ 'POST /mcp': [headers.authorization ? 403 : 401] }),
      /^bad token: .*403/,
    ],
    [
      'metadata behind the authorizer',
      () => ({ [metadata]: [401], [root]: [401] }),
      /^metadata: .*Take the authorizer off/,
    ],
    ['metadata under a stage', () => ({ [metadata]: [404], [root]: [404] }), /^metadata: .*\$default stage/],
    ['no issuer', (o) => ({ [metadata]: [200, { resource: `${o}/mcp` }] }), /^metadata: .*no authorization server/],
    ['no discovery document', () => ({ [document]: [404] }), /^issuer: No discovery document/],
    [
      'an issuer that differs by a slash',
      (o) => ({ [document]: [200, { ...issuerAt(o), issuer: `${o}/as/` }] }),
      /^issuer: .*closing slash/,
    ],
    [
      'no token endpoint',
      (o) => ({ [document]: [200, { ...issuerAt(o), token_endpoint: undefined }] }),
      /^issuer: Its token_endpoint/,
    ],
    [
      'no S256',
      (o) => ({ [document]: [200, { ...issuerAt(o), code_challenge_methods_supported: undefined }] }),
      /^S256: .*RFC 8414/,
    ],
    ['keys that are not RSA', () => ({ [keys]: [200, { keys: [{ kty: 'EC', kid: '1' }] }] }), /^keys: .*RS256/],
    ['keys that are not public', () => ({ [keys]: [403] }), /^keys: .*HTTP 403/],
    [
      'an issuer with no OpenID document',
      (o) => ({ [document]: [404], 'GET /.well-known/oauth-authorization-server/as': [200, issuerAt(o)] }),
      /^keys: .*Turn on OpenID Connect/,
    ],
    [
      'a firewall that blocks large bodies',
      (_o, _r, sent) => ({ 'POST /mcp': [sent.length > 8192 ? 403 : 401] }),
      /^large body: .*SizeRestrictions_BODY/,
    ],
    [
      'a firewall that blocks paths',
      (_o, _r, sent) => ({ 'POST /mcp': [sent.includes('../') ? 403 : 401] }),
      /^rich text: .*BlockedRequests/,
    ],
    ['an authorizer on the preflight', () => ({ 'OPTIONS /mcp': [401] }), /^CORS: .*Keep OPTIONS off/],
  ])('it names %s, and nothing else', async (_, changes, cause) => {
    const causes = failures((await staged(changes)).findings).map(said);
    expect(causes).not.toEqual([]);
    for (const text of causes) expect(text).toMatch(cause);
  });

  test('it names the headers that a preflight leaves out', async () => {
    const headers = { 'access-control-allow-origin': browser, 'access-control-allow-headers': '*' };
    const { findings } = await staged(() => ({ 'OPTIONS /mcp': [204, {}, headers] }), { origin: browser });
    expect(failures(findings).map(said)).toEqual([expect.stringContaining('does not allow authorization.')]);
  });

  test.each([
    [{}, ['fact', /does not list S256/], ['warn', /remove cognito\.clientMetadataUrls/]],
    [
      { code_challenge_methods_supported: ['S256'], client_id_metadata_document_supported: true },
      ['fact', /lists S256/],
      ['fact', /clientMetadataUrls has taken effect/],
    ],
  ] as const)("behind the service's own document, it reads Cognito's: %j", async (cognito, s256, registration) => {
    const own = (origin: string) => ({ ...resourceAt(origin), authorization_servers: [origin] });
    const { findings } = await staged((o) => ({
      [metadata]: [200, own(o)],
      'GET /.well-known/oauth-authorization-server': [
        200,
        { ...issuerAt(o), issuer: o, client_id_metadata_document_supported: true },
      ],
      [document]: [200, { ...issuerAt(o), code_challenge_methods_supported: undefined, ...cognito }],
    }));
    expect(failures(findings)).toEqual([]);
    expect(findings.filter(({ step }) => step.startsWith('Cognito')).map((one) => [one.status, said(one)])).toEqual(
      [s256, registration].map(([status, words]) => [status, expect.stringMatching(words)]),
    );
  });

  test.each([
    ["behind the service's own document", '', 'open', 'fail'],
    ["behind the service's own document", '', 'closed', 'pass'],
    ['that clients are sent to', '/eu-west-1_Example', 'open', 'fail'],
    ['of another make', '/realms/main', 'open', undefined],
  ])('an issuer %s%s, %s to registration: %s', async (_where, path, state, status) => {
    const { origin, close } = await listen((_request, response) => {
      const registration_endpoint = state === 'open' ? `${origin}/oauth2/register` : undefined;
      response.end(JSON.stringify({ ...issuerAt(origin), registration_endpoint }));
    });
    const probe = createProbe(`${origin}/mcp`, undefined);
    const findings = await checkKeys(probe, origin + path, issuerAt(origin)).finally(close);
    expect(findings.find(({ step }) => step === 'open registration')?.status).toBe(status);
  });

  test.each([
    [1500, 1500, 'pass'],
    [1501, 10, 'warn'],
    [10, 1501, 'warn'],
  ])('a document in %d ms and keys in %d ms is a %s', async (documentMs, keysMs, status) => {
    const { origin, close } = await listen((_request, response) =>
      response.end(JSON.stringify({ ...issuerAt(origin), keys: [] })),
    );
    const probe = createProbe(`${origin}/mcp`, undefined);
    const send = async (url: string) => ({
      ...(await probe.send(url)),
      durationMs: url.endsWith('.json') ? keysMs : documentMs,
    });
    const findings = await checkKeys({ ...probe, send }, `${origin}/as`, {}).finally(close);
    const detail = expect.stringContaining(`${documentMs} ms and its keys in ${keysMs} ms`);
    expect(findings.at(-1)).toMatchObject({ step: 'issuer speed', status, detail });
  });

  test.each([
    [403, 'pass'],
    [200, 'fail'],
    [404, 'warn'],
  ])('a %d at the address behind the firewall is a %s, and no token goes there', async (code, status) => {
    const sent: unknown[] = [];
    const { origin, close } = await listen((request, response) => {
      sent.push(request.headers.authorization);
      response.writeHead(code).end();
    });
    const { findings } = await staged(() => ({}), { gateway: origin, token: 'opaque' }).finally(close);
    expect(findings).toContainEqual(expect.objectContaining({ step: 'way around', status }));
    expect(sent).toEqual([undefined]);
  });

  test('it reports that a long route scope has deployed', async () => {
    const { findings } = await staged(() => ({
      'POST /mcp': [401, {}, { 'www-authenticate': `Bearer scope="${'s'.repeat(68)}"` }],
    }));
    expect(findings).toContainEqual({ step: 'route scope', status: 'fact', detail: expect.stringContaining('68') });
  });

  test('the token goes only to the given URL, follows no redirect, and is not printed when the server repeats it', async () => {
    const token = await service.token();
    const { requests, findings } = await staged(
      (_, { headers: { authorization } }) => ({
        'POST /mcp': authorization?.includes(token)
          ? [307, { message: `\u001b[2J${authorization}` }, { location: '/elsewhere' }]
          : [401],
      }),
      { token },
    );
    expect(new Set(requests.filter(({ headers }) => headers.includes(token)).map(({ line }) => line))).toEqual(
      new Set(['POST /mcp']),
    );
    expect(requests.map(({ line }) => line)).not.toContain('POST /elsewhere');
    expect(printable(findings)).toContain('( [2JBearer [token])');
    expect(JSON.stringify(findings)).not.toContain(token.slice(0, 30));
  });

  test('it names a service that is not running', async () => {
    const { origin, close } = await listen(() => undefined);
    await close();
    expect((await diagnose(`${origin}/mcp`)).map(said)).toEqual([expect.stringMatching(/ECONNREFUSED.*is running/)]);
  });

  test('it does not repeat an argument that is not a URL', async () => {
    const findings = await diagnose('eyJ.secret.value');
    expect(findings).toMatchObject([{ step: 'URL', status: 'fail' }]);
    expect(printable(findings)).not.toContain('secret');
  });
});
