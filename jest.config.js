/** Tests named `*.system.test.ts` need more than npm (Chromium, moto, cfn-lint); `.ci/run` sets this to run them. */
const system = process.env.GATEHOUSE_SYSTEM_TESTS === 'true';

export default {
  // `npm run test:package` selects `*.package.test.ts`, which install the packed package from scratch.
  // `npm run test:iam` selects `*.iam.test.ts`, which judge the AWS calls that the other tests have recorded.
  testMatch: system
    ? ['<rootDir>/test/**/*.system.test.ts']
    : ['<rootDir>/test/**/*.test.ts', '!**/*.{slow,system,package,iam}.test.ts'],
  roots: ['<rootDir>/test'],
  testEnvironment: '<rootDir>/test/support/jest-environment.mjs',
  setupFiles: ['<rootDir>/test/support/environment.ts', '<rootDir>/test/iam/record-calls.ts'],
  extensionsToTreatAsEsm: ['.ts'],
  transform: { '\\.ts$': '<rootDir>/test/support/transform.mjs' },
  moduleNameMapper: {
    '^@aws/cloudformation-validate$': '<rootDir>/test/lib/validator.cjs',
    '^gatehouse-mcp$': '<rootDir>/src/index.ts',
    '^gatehouse-mcp/lambda$': '<rootDir>/src/aws/index.ts',
    '^gatehouse-mcp/cdk$': '<rootDir>/lib/index.ts',
    '^gatehouse-mcp/testing$': '<rootDir>/src/dev/testing/index.ts',
    '^(\\.{1,2}/.*)\\.js$': ['$1.js', '$1.ts'],
  },
  testTimeout: 120_000,
  maxWorkers: 2,
  workerIdleMemoryLimit: '1GB',
  // A worker with nothing left open can need more than jest's 500 ms to free a heap of this size, and would be called a leak.
  workerGracefulExitTimeout: 10_000,
};
