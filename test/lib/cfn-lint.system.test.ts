import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { read } from './template.js';
import { variants } from './variants.js';

const directory = mkdtempSync(join(tmpdir(), 'gatehouse-lint-'));
afterAll(() => rmSync(directory, { recursive: true }));

/** Lints templates in one process, as cfn-lint takes seconds to start. It gives each template's findings by its name. */
function lint(templates: Record<string, object>): Record<string, string[]> {
  const files = Object.values(templates).map((template, index) => {
    const file = join(directory, `${index}.json`);
    writeFileSync(file, JSON.stringify(template, null, 1));
    return file;
  });
  // conda-forge's launcher for cfn-lint is broken.
  const command = ['-c', 'from cfnlint.runner import main; main()', '--format', 'json', '--template', ...files];
  const { stdout, stderr, error } = spawnSync('python', command, { encoding: 'utf8' });
  if (error ?? !stdout.startsWith('[')) throw new Error(`python cannot run cfn-lint: ${error ?? stderr}`);
  const findingsIn = (file: string): string[] =>
    JSON.parse(stdout)
      .filter(({ Filename }: any) => Filename === file)
      .map(({ Rule, Message }: any) => `${Rule.Id} ${Message}`);
  return Object.fromEntries(Object.keys(templates).map((name, index) => [name, findingsIn(files[index]!)]));
}

/** In CloudFormation's reference, but newer than cfn-lint 1.47's schemas. */
const tooNew = /^E3006 Resource type 'AWS::Cognito::CIMDPolicy'/;

let findings: Record<string, string[]>;
beforeAll(() => {
  const templates = Object.entries(variants).map(([name, stackOf]) => [name, read(stackOf()).json]);
  // The broken one is last, so that its finding shows that cfn-lint got through them all.
  const broken = { Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { Nonsense: 1 } } } };
  findings = lint({ ...Object.fromEntries(templates), broken });
}, 900_000);

test.each(Object.keys(variants))('cfn-lint finds nothing to mend with %s', (name) => {
  expect(findings[name]!.filter((finding) => !tooNew.test(finding))).toEqual([]);
});

test('cfn-lint does report a broken template', () => {
  expect(findings.broken).toEqual([expect.stringMatching(/^E3002 .*Nonsense/)]);
});
