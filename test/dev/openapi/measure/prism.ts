// Calls each imported tool against Prism, which validates requests against the same document. Each tool is called
// with its required arguments, and with all of them. Prism is not a dependency: install it in a folder of its own.
//
//   npm install --prefix /tmp/prism @stoplight/prism-cli@5.14.2
//   npm run prepare && npx tsx test/dev/openapi/measure/prism.ts /tmp/prism FILE [OPTION OF IMPORT]...
//
// With REFUSED set, the requests that Prism refuses are added to that file, for second-opinion.py.
import { spawn } from 'node:child_process';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { testClient } from 'gatehouse-mcp/testing';
import { importInto, writeProject } from './project.js';

const [prismFolder = '', document = '', ...options] = process.argv.slice(2);
const fromPrism = createRequire(resolve(prismFolder, 'package.json'));
const { JSONSchemaFaker: faker } = fromPrism('json-schema-faker');
let seed = 1;
faker.option({
  random: () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647,
  fillProperties: false,
  failOnInvalidFormat: false,
  minItems: 1,
  maxItems: 2,
});
faker.format('uri', () => 'https://example.com/a');
faker.format('byte', () => Buffer.from('some bytes').toString('base64'));

const folder = mkdtempSync(join(tmpdir(), 'gatehouse-prism-'));
writeProject(folder);
const { imported, skipped } = importInto(folder, document, '--all', ...options);
const { app } = await import(pathToFileURL(join(folder, 'src/handler.ts')).href);

const mock = [
  fromPrism.resolve('@stoplight/prism-cli'),
  'mock',
  '-h',
  '127.0.0.1',
  '-p',
  '0',
  '--multiprocess=false',
  document,
];
const prism = spawn(process.execPath, mock, { stdio: ['ignore', 'pipe', 'inherit'] });
process.on('exit', () => prism.kill());
const lines = createInterface(prism.stdout);
const url = await new Promise<string>((found, failed) => {
  lines.on('line', (line) => /listening on/.test(line) && found(/http:\S+/.exec(line)![0]));
  prism.on('exit', () => failed(new Error('Prism did not start.')));
});

const operations = Object.entries<any>(app.modules[0].operations);
let verdict: string | undefined;
let last: object | undefined;

/** Sends a connection's request to Prism, which serves every server's paths at its root. It is sent no credential. */
const toPrism = (baseUrl: string) => async (request: Request) => {
  const headers = new Headers(request.headers);
  headers.set('authorization', 'Bearer token');
  const body = request.body && (await request.arrayBuffer());
  const address = request.url.replace(baseUrl, url);
  const answer = await fetch(address, { method: request.method, headers, body, redirect: 'manual' });
  const text = await answer.text();
  verdict = answer.status < 400 ? undefined : `${answer.status} ${answer.headers.get('sl-violations') ?? text}`;
  last = {
    method: request.method,
    url: request.url,
    headers: Object.fromEntries(headers),
    body: body && Buffer.from(body).toString('base64'),
  };
  return new Response(null, { status: 204 });
};
const connections = operations.flatMap(([, { definition }]) => Object.values<any>(definition.connections));
const client = testClient(app, {
  connections: Object.fromEntries(connections.map(({ name, baseUrl }) => [name, toPrism(baseUrl)])),
});
const caller = client.as({ roles: ['user'] });

/** A tool's input with the rules that it gives only in words, as a model would read them. */
const asRead = (input: object) =>
  // Prism takes no whole number over 2 ** 53, so the text of one is drawn shorter.
  JSON.parse(JSON.stringify(input).replaceAll('[0-9]{0,19}', '[0-9]{0,14}'), (_key, schema) => {
    const pattern = typeof schema?.description === 'string' && /Pattern: (.*)$/s.exec(schema.description)?.[1];
    return schema?.contentEncoding === 'base64'
      ? { ...schema, format: 'byte' }
      : pattern
        ? { ...schema, pattern }
        : schema;
  });

/** Why a call with sampled arguments failed, if it did. A sample that the tool itself refuses is drawn again. */
async function failureOf(key: string, input: object): Promise<string | undefined> {
  for (let draws = 1; ; draws++) {
    // The sampler drops an empty object from a list, so a list that needs items may need optional members.
    if (draws === 15) faker.option({ requiredOnly: false });
    try {
      await caller.call(`api.${key}`, faker.generate(asRead(input)), { surface: 'rpc' });
      return verdict;
    } catch (error) {
      if (draws === 30) return `not sent: ${(error as Error).message}`;
    }
  }
}

const accepted = { required: 0, all: 0 };
for (const [key, { definition }] of operations) {
  for (const kind of ['required', 'all'] as const) {
    faker.option({ alwaysFakeOptionals: kind === 'all', requiredOnly: kind === 'required' });
    last = undefined as typeof last;
    const failure = await failureOf(key, definition.input);
    if (failure === undefined) accepted[kind]++;
    else console.log(`${key} (${kind} arguments): ${failure.slice(0, 500)}`);
    if (failure && last && process.env.REFUSED)
      appendFileSync(process.env.REFUSED, `${JSON.stringify({ key, kind, ...last })}\n`);
  }
}
for (const { id, cause } of skipped) console.log(`${id} is skipped: ${cause}`);
console.log(
  `${document}: of ${imported.length} tools, Prism accepted ${accepted.required} with the required arguments, and ${accepted.all} with all.`,
);
await client.close();
rmSync(folder, { recursive: true });
prism.kill();
