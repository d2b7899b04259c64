// Gatehouse uses private parts of three libraries. docs/contributing/design.md says which, and why.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';

/** Each library's version, the files whose private parts are used, and the digest of those files as last read. */
const pinned = [
  {
    name: 'ajv',
    version: '8.20.0',
    usedBy: 'compile.ts, defaults.ts, keyword-bounds.ts and precompile.ts',
    files: [
      'compile/codegen/index.js',
      'compile/codegen/scope.js',
      'compile/names.js',
      'compile/validate/index.js',
      'compile/validate/subschema.js',
      'runtime/equal.js',
      'runtime/ucs2length.js',
      'standalone/index.js',
      'vocabularies/applicator/contains.js',
      'vocabularies/applicator/if.js',
      'vocabularies/applicator/not.js',
      'vocabularies/applicator/oneOf.js',
      'vocabularies/code.js',
      'vocabularies/core/ref.js',
      'vocabularies/validation/uniqueItems.js',
    ],
    digest: '89772b3271b8723b',
  },
  { name: 'ajv-formats', version: '3.0.1', usedBy: 'formats.ts', files: ['formats.js'], digest: 'b61693a26869970a' },
  {
    name: 'aws-xray-sdk-core',
    version: '3.12.0',
    usedBy: 'xray.ts, xray-namespace.ts and xray-sdk.ts',
    files: ['lib/context_utils.js', 'lib/segment_emitter.js', 'lib/segments/attributes/subsegment.js'],
    digest: '25470f7123e54199',
  },
];

const manifestIn = async (folder: string) => JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));

describe.each(pinned)('$name', ({ name, version, usedBy, files, digest }) => {
  it('is asked for at an exact version, and installed at it', async () => {
    expect((await manifestIn('.')).dependencies[name]).toBe(version);
    expect((await manifestIn(`node_modules/${name}`)).version).toBe(version);
  });

  it('has the private parts that Gatehouse was written against', async () => {
    const hash = createHash('sha256');
    for (const file of files) hash.update(await readFile(`node_modules/${name}/dist/${file}`));
    const found = hash.digest('hex').slice(0, 16);
    if (found === digest) return;
    throw new Error(
      `${name} has changed one of ${files.join(', ')}. Check ${usedBy} against the change, run the tests in ` +
        `test/dev/bundle and test/aws, then set the digest here to ${found}.`,
    );
  });
});
