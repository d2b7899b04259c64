// CDK validates each template with an engine that takes seconds to make. It makes one for each test file, and another
// whenever a template has a new type of resource. Jest does not reload this module, so its engines serve a whole worker.
const { createRequire } = require('node:module');

const validator = createRequire(require.resolve('aws-cdk-lib'))('@aws/cloudformation-validate');
const engines = new Map();

/** The engine refuses objects that were made inside jest's sandbox, so it is given copies. */
function CompositeEngine(config) {
  const key = JSON.stringify(config);
  if (!engines.has(key)) engines.set(key, new validator.CompositeEngine(JSON.parse(key)));
  return {
    validateTemplate: (template, options) =>
      engines.get(key).validateTemplate(template, JSON.parse(JSON.stringify(options))),
    free() {},
  };
}

module.exports = { ...validator, CompositeEngine };
