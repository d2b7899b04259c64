import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build, type Build } from '../../src/dev/bundle/build.js';
import { toolCall } from '../support/mcp.js';

const outdir = mkdtempSync(join(tmpdir(), 'gatehouse-auth-bundle-'));
let built: Build;
beforeAll(async () => (built = await build({ entry: 'src/handler.ts', outdir })));
afterAll(() => rmSync(outdir, { recursive: true }));

/** The status of a `ping` whose token the gateway has verified, in a process of its own. */
function ping(deployment: object): string | undefined {
  const claims = { iss: 'http://127.0.0.1:9', sub: 'ada', scope: 'mcp:tools' };
  const event = {
    routeKey: 'POST /mcp',
    rawPath: '/mcp',
    headers: {
      authorization: `Bearer e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2ln`,
      'content-type': 'application/json',
    },
    requestContext: { http: { method: 'POST' }, authorizer: { jwt: { claims } } },
    body: JSON.stringify(toolCall('ping')),
  };
  const script = `const { handler } = await import('./index.mjs');
    console.log('status', (await handler(${JSON.stringify(event)})).statusCode);`;
  const env = { GATEHOUSE_DEPLOYMENT: JSON.stringify({ issuer: claims.iss, ...deployment }) };
  const options = { cwd: outdir, env, encoding: 'utf8' } as const;
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], options);
  return /Cannot find module/.exec(stdout + stderr)?.[0] ?? /status \d+/.exec(stdout)?.[0];
}

test('nothing of the local issuer is in the bundle', () => {
  expect(built.inputs.filter((file) => file.endsWith('src/auth/verify.ts'))).toHaveLength(1);
  expect(built.inputs.filter((file) => /oidc-provider|src\/dev\//.test(file))).toEqual([]);
});

test("behind the gateway's authorizer, a call loads neither jose, nor the verifier, nor the page", () => {
  const chunks = Object.entries(built.metafile.outputs).filter(([, { inputs }]) =>
    Object.keys(inputs).some((file) => /node_modules\/jose\/|src\/(auth\/verify\.ts|pages\/)/.test(file)),
  );
  for (const [file] of chunks) rmSync(file);
  expect(ping({})).toBe('status 200');
  expect(ping({ verify: { audiences: ['a'] } })).toBe('Cannot find module');
});
