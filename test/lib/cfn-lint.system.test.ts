import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { read } from './template.js';
import { variants } from './variants.js';

const directory = mkdtempSync(join(tmpdir(), 'gatehouse-lint-'));
afterAll(() => rmSync(directory, { recursive: true }));

function lint(template: object): string[] {
  const file = join(directory, 'template.json');
  writeFileSync(file, JSON.stringify(template, null, 1));
  // conda-forge's launcher for cfn-lint is broken.
  const command = ['-c', 'from cfnlint.runner import main; main()', '--format', 'json', '--template', file];
  const { stdout, stderr, error } = spawnSync('python', command, { encoding: 'utf8' });
  if (error ?? !stdout.startsWith('[')) throw new Error(`python cannot run cfn-lint: ${error ?? stderr}`);
  return JSON.parse(stdout).map(({ Rule, Message }: any) => `${Rule.Id} ${Message}`);
}

/** In CloudFormation's reference, but newer than cfn-lint 1.47's schemas. */
const tooNew = /^E3006 Resource type 'AWS::Cognito::CIMDPolicy'|^E3002 .*'DcrConfiguration' was unexpected/;

test.each(Object.entries(variants))('cfn-lint finds nothing to mend with %s', (_name, stackOf) => {
  expect(lint(read(stackOf()).json).filter((finding) => !tooNew.test(finding))).toEqual([]);
});

test('cfn-lint does report a broken template', () => {
  const broken = { Resources: { Queue: { Type: 'AWS::SQS::Queue', Properties: { Nonsense: 1 } } } };
  expect(lint(broken)).toEqual([expect.stringMatching(/^E3002 .*Nonsense/)]);
});
