import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Validations, type Stack } from 'aws-cdk-lib/core';
import { serviceOf } from './template.js';
import { variants } from './variants.js';

// Imported, it would have jest read the exports of all of CDK.
const { AwsSolutionsChecks } = createRequire(import.meta.url)('cdk-nag') as typeof import('cdk-nag');

const findingsOf = (stack: Stack) =>
  new AwsSolutionsChecks()
    .validateScope(stack)
    .violations.flatMap(({ ruleName, violatingResources }) =>
      violatingResources.map(({ constructPath }) => `${ruleName} ${constructPath}`),
    );

test.each(Object.entries(variants))("cdk-nag's AWS Solutions rules leave nothing open with %s", (_name, stackOf) => {
  expect(findingsOf(stackOf())).toEqual([]);
});

test('a wildcard that a team grants is still reported', () => {
  const { stack, service } = serviceOf();
  service.grantPrincipal.addToPrincipalPolicy(new PolicyStatement({ actions: ['s3:GetObject'], resources: ['*'] }));
  expect(findingsOf(stack)).toEqual(['AwsSolutions-IAM5[Resource::*] Test/Mcp/Role/DefaultPolicy/Resource']);
});

test('every acknowledged rule would else be reported, and is in the manual', () => {
  const stack = variants['every option']!();
  const acknowledged = new Set<string>();
  for (const { data, type } of stack.node.findAll().flatMap(({ node }) => node.metadata)) {
    if (type !== Validations.ACKNOWLEDGED_RULES_METADATA_KEY) continue;
    for (const id of Object.keys(data).filter((key) => key.includes('AwsSolutions-'))) {
      acknowledged.add(/AwsSolutions-\w+/.exec(id)![0]);
      delete data[id];
    }
  }
  expect(new Set(findingsOf(stack).map((finding) => /^[\w-]+/.exec(finding)![0]))).toEqual(acknowledged);
  expect(new Set(readFileSync('docs/security.md', 'utf8').match(/AwsSolutions-\w+/g))).toEqual(acknowledged);
});
