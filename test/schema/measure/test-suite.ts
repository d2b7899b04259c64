// Runs a folder of the official JSON-Schema-Test-Suite, such as tests/draft2020-12, beside plain ajv.
// See docs/contributing/figures.md.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { defaultErrors } from '../../../src/dev/bundle/checks/defaults.js';
import { listingOf } from '../../../src/schema/origins.js';
import { readSchema } from '../../../src/schema/reading/read-schema.js';
import { validatorFor } from '../../../src/schema/validators.js';

type Judge = (data: unknown) => boolean;

const folder = process.argv[2] ?? '.';
const isDraft7 = /draft7\/?$/.test(folder);

/** A value passes only if the schema and its listing agree on it. */
async function gatehouse(given: object): Promise<Judge> {
  const marked = isDraft7 && typeof given === 'object';
  const schema = readSchema(
    marked ? { $schema: 'http://json-schema.org/draft-07/schema#', ...given } : given,
    'output',
    '',
  );
  const [validator, listed] = [await validatorFor(schema), await validatorFor(listingOf(schema))];
  const [refusal] = defaultErrors({ place: '', use: 'output', schema });
  if (refusal) throw new Error(refusal);
  return (data) => {
    const verdict = validator.test(structuredClone(data));
    if (listed.test(structuredClone(data)) !== verdict) throw new Error('The listing disagrees.');
    return verdict;
  };
}

async function plainAjv(schema: object): Promise<Judge> {
  return addFormats.default(new (isDraft7 ? Ajv : Ajv2020)({ strict: false, logger: false })).compile(schema);
}

const faultOf = (judge: Promise<Judge>, data: unknown, valid: boolean): Promise<string | undefined> =>
  judge.then((test) => (test(data) === valid ? undefined : 'The verdict is wrong.')).catch(String);

const counts = { tests: 0, gatehouse: 0, ajv: 0 };
for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
  for (const { description, schema, tests } of JSON.parse(readFileSync(join(folder, file), 'utf8'))) {
    const judges = [gatehouse(schema), plainAjv(schema)];
    for (const { data, valid } of tests) {
      const [ours, theirs] = await Promise.all(judges.map((judge) => faultOf(judge, data, valid)));
      counts.tests++;
      if (!ours) counts.gatehouse++;
      if (!theirs) counts.ajv++;
      if (ours && !theirs) console.log(`${file}, ${description}: ${ours}`);
    }
  }
}
console.log(counts);
