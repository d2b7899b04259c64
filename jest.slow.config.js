import config from './jest.config.js';

/** For `npm run test:slow`: the tests that build, synthesize, start a process or wait. */
export default {
  ...config,
  testMatch: ['<rootDir>/test/**/*.slow.test.ts'],
  // One more than there are cores, as some files spend a minute waiting for a lease or for a client to give up.
  maxWorkers: 3,
  testSequencer: '<rootDir>/test/support/sequencer.mjs',
};
