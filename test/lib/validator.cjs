// What CDK gets, under jest, for `@aws/cloudformation-validate`.
module.exports = globalThis.requireOutsideJest(require.resolve('./kept-validator.cjs'));
