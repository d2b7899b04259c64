import fc from 'fast-check';
import { variables } from '../../src/aws/environment.js';
import { createHandler } from '../../src/aws/handler.js';
import { copy, damage, headerText, json, splice, spliced, text, unicode } from './arbitraries.js';
import { patience, runs } from './effort.js';
import { callOf, endingOf, eventFor, ways } from './events.js';
import { app, needed } from './parsing-app.js';
import { asAnswered, expectWellFormed } from './well-formed.js';
import { silent } from '../support/telemetry.js';

const origin = 'https://gatehouse.test';
const handler = createHandler(app, {
  environment: { [variables.deployment]: JSON.stringify({ origin }) },
  telemetry: silent,
});

async function handle(event: unknown) {
  const { statusCode, headers, body }: any = await handler(copy(event));
  const response = { status: statusCode, headers, body };
  expectWellFormed(response);
  return response;
}

const unknownEvent = 'neither a request of an HTTP API';
const who = (claims: Record<string, unknown>) => eventFor({ ...callOf('rpc', 'who', '{}'), claims });
const way = fc.constantFrom(...ways);

describe('a gateway event', () => {
  const echoes = ways.map((one) => eventFor(callOf(one, 'echo', '{"name":"a"}')));
  const events = fc.constantFrom<object>(
    ...echoes,
    { ...echoes[0], isBase64Encoded: true, body: btoa(echoes[0]!.body!), cookies: ['a=b'] },
    {
      ...eventFor({ route: 'GET /things/a', query: 'count=1' }),
      routeKey: 'GET /things/{name}',
      pathParameters: { name: 'a' },
    },
  );

  it(
    'is answered, whichever of its members are damaged, while it names a method',
    () =>
      fc.assert(
        fc.asyncProperty(events, damage, async (event, harm) => {
          const damaged: any = harm(event);
          if (typeof damaged?.requestContext?.http?.method === 'string') await handle(damaged);
          else await expect(handle(damaged)).rejects.toThrow(unknownEvent);
        }),
        runs(500),
      ),
    patience,
  );

  it(
    'fails its invocation if it is any other JSON',
    () =>
      fc.assert(
        fc.asyncProperty(json, (event) => expect(handle(event)).rejects.toThrow(unknownEvent)),
        runs(50),
      ),
    patience,
  );

  it(
    'gives the handler the same text, plain or in base64',
    () =>
      fc.assert(
        fc.asyncProperty(way, text, fc.boolean(), async (one, name, encoded) => {
          const sent = callOf(one, 'echo', JSON.stringify({ name }));
          const headers = {
            ...sent.headers,
            'content-type': encoded ? 'application/octet-stream' : 'application/json',
          };
          expect(endingOf(one, await handle(eventFor({ ...sent, headers })))).toEqual(asAnswered({ data: { name } }));
        }),
        runs(100),
      ),
    patience,
  );
});

describe('claims', () => {
  it('are refused if the verified expiry cannot be made a number', async () => {
    const event: any = who({});
    event.requestContext.authorizer.jwt.claims.exp = { toString: null };
    expect((await handle(event)).status).toBe(401);
  });

  it(
    'give exactly the roles in the token, however the gateway flattens them',
    () => {
      const claim = fc.constantFrom('role', 'roles', 'cognito:groups', 'groups', 'permissions', 'realm_access');
      const names = fc.uniqueArray(fc.oneof(unicode, fc.constantFrom('not keeper', '[keeper]')).filter(Boolean));
      return fc.assert(
        fc.asyncProperty(claim, names, unicode.filter(Boolean), async (name, roles, sub) => {
          const event = who({ sub, [name]: name === 'realm_access' ? { roles } : roles });
          expect(endingOf('rpc', await handle(event)).data).toEqual({ subject: sub, roles, scopes: ['mcp:tools'] });
        }),
        runs(150),
      );
    },
    patience,
  );

  it(
    'of any type give a caller made of text, or a challenge, with or without the token',
    () => {
      const name = fc.constantFrom(
        'sub',
        'iss',
        'exp',
        'scope',
        'scp',
        'client_id',
        'azp',
        'roles',
        'realm_access',
        'token_use',
        '__proto__',
      );
      return fc.assert(
        fc.asyncProperty(fc.dictionary(name, json, { maxKeys: 3 }), fc.boolean(), async (claims, direct) => {
          const event = who(claims);
          if (direct) delete event.headers.authorization;
          const response = await handle(event);
          if (response.status !== 200) return expect(response.headers['www-authenticate']).toMatch(/^Bearer error=/);
          const { subject, roles, scopes } = endingOf('rpc', response).data;
          for (const one of [subject, ...roles, ...scopes]) expect(one).toMatch(/./s);
        }),
        runs(300),
      );
    },
    patience,
  );

  it(
    'keep their subject, whatever is done to the Authorization header',
    () =>
      fc.assert(
        fc.asyncProperty(splice, fc.option(headerText), async (edit, whole) => {
          const event = who({});
          event.headers.authorization = whole ?? spliced(event.headers.authorization!, edit);
          const response = await handle(event);
          if (response.status === 200) expect(endingOf('rpc', response).data.subject).toBe('ada');
          else expect([401, 403]).toContain(response.status);
        }),
        runs(200),
      ),
    patience,
  );
});

it(
  'challenges for the scopes held and missing, and repeats nothing else of the token',
  () =>
    fc.assert(
      fc.asyncProperty(way, fc.subarray([...needed, 'other']), fc.array(text), async (one, held, foreign) => {
        const scope = ['mcp:tools', ...held, ...foreign].join(' ');
        const { status, headers } = await handle(eventFor({ ...callOf(one, 'scoped', '{}'), claims: { scope } }));
        if (needed.every((name) => held.includes(name))) return expect(status).toBe(200);
        const [, scopes = '', metadata] =
          /^Bearer error="insufficient_scope", scope="([^"]*)", resource_metadata="([^"]*)"$/.exec(
            headers['www-authenticate'],
          ) ?? [];
        expect([status, metadata]).toEqual([403, `${origin}/.well-known/oauth-protected-resource/mcp`]);
        expect(scopes.split(' ').sort()).toEqual([...new Set(['mcp:tools', ...held, ...needed])].sort());
      }),
      runs(100),
    ),
  patience,
);
