import { createRequire } from 'node:module';
import { Validator } from '@seriousme/openapi-schema-validator';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { defineApp, defineModule, defineOperation, type App } from 'gatehouse-mcp';
import { catalogOf } from '../../src/app.js';
import { openApiOf } from '../../src/surfaces/rest/openapi.js';
import { openRpcOf } from '../../src/surfaces/rpc/openrpc.js';
import { app as reference } from '../../src/service/app.js';
import { app as probes } from './app.js';

const require = createRequire(import.meta.url);

/** The published schemas name each other with and without a closing slash, and a dialect that ajv does not know. */
function metaSchema(schema: object): object {
  const copy = JSON.parse(JSON.stringify(schema).replace(/(meta\.json-schema\.tools)\/?/g, '$1/'));
  delete copy.$schema;
  return copy;
}
const isOpenRpc = new Ajv({ strict: false, validateFormats: false })
  .addSchema(metaSchema(require('@json-schema-tools/meta-schema').jsonSchema))
  .compile(metaSchema(require('@open-rpc/meta-schema').openrpcDocument));

const tree = {
  type: 'object',
  properties: { id: { type: 'string' }, root: { $ref: '#/$defs/node' } },
  required: ['id', 'root'],
  $defs: {
    node: {
      type: 'object',
      properties: { below: { type: 'array', items: { $ref: '#/$defs/node' } } },
      additionalProperties: false,
    },
  },
} as const;
const plant = defineOperation<any>({
  description: 'Has a schema that refers to itself.',
  access: { scopes: ['trees:write'] },
  rest: 'PUT /trees/{id}',
  input: tree,
  run: () => null,
});
const trees = defineApp({
  name: 'trees',
  version: '1',
  rpc: true,
  modules: [defineModule({ name: 'trees', operations: { plant } })],
});

describe.each<[string, App]>([
  ['the reference service', reference],
  ['an app with every kind of parameter', probes],
  ['an app with a recursive schema', trees],
])('%s', (_name, app) => {
  test('passes the OpenRPC meta-schema', () => {
    const document = openRpcOf(catalogOf(app));
    expect(isOpenRpc(document) || isOpenRpc.errors).toBe(true);
    expect(isOpenRpc({ ...document, methods: [{ name: 'no params' }] })).toBe(false);
  });

  test.each([{}, { origin: 'https://mcp.test', issuer: 'https://issuer.test' }])(
    'passes that of OpenAPI 3.1 with %j',
    async (options) => {
      const validator = new Validator();
      expect(await validator.validate(openApiOf(catalogOf(app), options))).toEqual({ valid: true });
      expect(validator.version).toBe('3.1');
    },
  );
});

test('the contracts of the reference service hold just what each surface serves', () => {
  const catalog = catalogOf(reference, { system: false });
  expect((openRpcOf(catalog).methods as any[]).map(({ name }) => name)).toEqual([
    ...['create', 'get', 'update', 'list', 'import'].map((key) => `clients.${key}`),
    'rpc.tasks.get',
    'rpc.tasks.cancel',
  ]);
  const routes = Object.entries(openApiOf(catalog).paths as object).map(
    ([path, item]) => `${Object.keys(item)} ${path}`,
  );
  expect(routes).toEqual([
    'post,get /clients',
    'get,patch /clients/{id}',
    'post /clients/import',
    'get,delete /_tasks/{id}',
  ]);
});

test('a route states its scopes, its problems, and a body that works without the path', () => {
  const document: any = openApiOf(catalogOf(trees), { scopePrefix: 'api/' });
  const { security, responses, requestBody } = document.paths['/trees/{id}'].put;
  expect(security).toEqual([{ token: ['api/mcp:tools', 'api/trees:write'] }]);
  expect(document.components.securitySchemes.token).toMatchObject({ scheme: 'bearer' });
  expect(Object.keys(responses).join(' ')).toBe('200 400 401 403 404 409 413 422 429 500 504');
  expect(document.components.responses.conflict.content).toHaveProperty(['application/problem+json']);
  const { schema } = requestBody.content['application/json'];
  const accepts = new Ajv2020({ strict: false }).compile({ ...schema, components: document.components });
  expect([{ root: { below: [{}] } }, { root: { below: [{ stray: 1 }] } }, {}].map((body) => accepts(body))).toEqual([
    true,
    false,
    false,
  ]);
});
