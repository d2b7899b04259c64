import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { connect } from '../support/mcp.js';
import { copy, damage, headerText, splice, spliced, text, unicode } from './arbitraries.js';
import { patience, runs } from './effort.js';
import { app, fields } from './parsing-app.js';
import { asAnswered, expectJsonRpc, expectWellFormed } from './well-formed.js';

const client = connect(app, '2025-11-25');
const isValid = new Ajv2020({ ownProperties: true }).compile(fields);

const integer = fc.maxSafeInteger();
const input = fc
  .record(
    {
      name: unicode,
      count: integer,
      ratio: fc.double({ noNaN: true, noDefaultInfinity: true }),
      flag: fc.boolean(),
      tags: fc.array(unicode, { minLength: 1, maxLength: 3 }),
      ids: fc.array(integer, { minLength: 1, maxLength: 3 }),
      place: fc.record({ city: text, floor: integer }, { requiredKeys: [] }),
    },
    { requiredKeys: [] },
  )
  .map(copy);

const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
const segment = unicode.filter(Boolean);

describe('argument repair', () => {
  it(
    'finds the value that was meant, whichever slips were made',
    () => {
      const slips = fc.array(fc.boolean(), { minLength: 16, maxLength: 16 });
      return fc.assert(
        fc.asyncProperty(input, slips, async (meant, choices) => {
          let turn = 0;
          const slipped = () => choices[turn++ % choices.length];
          function slip(value: any): unknown {
            if (value === null) return null;
            if (typeof value !== 'object') return slipped() ? asText(value) : value;
            const members = Object.entries(value).map(([name, member]) => [name, slip(member)]);
            const inner = Array.isArray(value) ? members.map(([, item]) => item) : Object.fromEntries(members);
            return slipped() ? JSON.stringify(inner) : inner;
          }
          const nulls = Object.keys(fields.properties).flatMap((name) => (slipped() ? [[name, null]] : []));
          const sent = slip({ ...Object.fromEntries(nulls), ...meant });
          expect((await client.call('stress_echo', sent)).envelope.data).toEqual(asAnswered(meant));
        }),
        runs(200),
      );
    },
    patience,
  );

  it(
    'changes no valid input, and lets no invalid one reach the handler',
    () =>
      fc.assert(
        fc.asyncProperty(input, damage, async (good, harm) => {
          const sent = harm(good);
          const response = await client.call('stress_echo', sent);
          expectJsonRpc(response);
          const { success, data, error } = response.envelope;
          if (isValid(sent)) expect(data).toEqual(sent);
          else expect(success ? isValid(data) : error.errors.length > 0).toBe(true);
        }),
        runs(200),
      ),
    patience,
  );
});

describe('REST binding', () => {
  it(
    'reads back any input from a path and a query',
    () =>
      fc.assert(
        fc.asyncProperty(segment, input, fc.constantFrom('', '[]'), async (name, given, brackets) => {
          const pairs = Object.entries({ ...given, name }).flatMap(([key, value]) =>
            [value].flat().map((one): [string, string] => [Array.isArray(value) ? key + brackets : key, asText(one)]),
          );
          const response = await client.http(
            'GET',
            `/things/${encodeURIComponent(name)}?${new URLSearchParams(pairs)}`,
          );
          expect(response.json).toEqual(asAnswered({ ...given, name }));
        }),
        runs(200),
      ),
    patience,
  );

  it(
    'gives a valid input or a 400 for any query',
    () => {
      const key = fc.oneof(fc.constantFrom(...Object.keys(fields.properties), 'ids[]', 'place[city]'), headerText);
      const query = fc.array(fc.tuple(key, fc.oneof(headerText, fc.json().map(encodeURIComponent))), { maxLength: 3 });
      return fc.assert(
        fc.asyncProperty(query, async (pairs) => {
          const response = await client.http('GET', `/things/a?${pairs.map((pair) => pair.join('=')).join('&')}`);
          expectWellFormed(response);
          expect(response.status === 200 ? isValid(response.json) : response.status === 400).toBe(true);
        }),
        runs(200),
      );
    },
    patience,
  );
});

describe('a URI template', () => {
  const variablesOf = async (uri: string) =>
    JSON.parse((await client.send('resources/read', { uri })).result.contents[0].text);

  it(
    'gives back the variables that it was expanded with',
    () => {
      const query = fc.record({ version: unicode, format: unicode }, { requiredKeys: [] });
      return fc.assert(
        fc.asyncProperty(
          segment,
          fc.array(segment, { minLength: 1, maxLength: 4 }),
          query,
          async (owner, path, given) => {
            const encoded = [owner, ...path].map(encodeURIComponent);
            const search = Object.entries(given).map(([name, value]) => `${name}=${encodeURIComponent(value)}`);
            const file = `stress://files/${encoded.join('/')}${search.length > 0 ? `?${search.join('&')}` : ''}`;
            expect(await variablesOf(file)).toEqual({ owner, path: path.join('/'), ...given });
            expect(await variablesOf(`stress://pairs/${encoded[0]}:${encoded[1]}`)).toEqual({
              left: owner,
              right: path[0],
            });
          },
        ),
        runs(100),
      );
    },
    patience,
  );

  it(
    'gives contents or "not found" for a damaged URI',
    () =>
      fc.assert(
        fc.asyncProperty(splice, text, async (edit, tail) => {
          const response = await client.send('resources/read', {
            uri: spliced('stress://files/a/b%20c?version=1', edit) + tail,
          });
          expectJsonRpc(response);
          expect(response.result ? response.result.contents.length : response.error.code).toBe(
            response.result ? 1 : -32002,
          );
        }),
        runs(200),
      ),
    patience,
  );
});
