import { compile } from '../support/compile.js';

test('an undeclared input field and a wrong result do not compile, and what is right does', async () => {
  expect(await compile('test/core/typed-definitions.ts')).toBe('');
});
