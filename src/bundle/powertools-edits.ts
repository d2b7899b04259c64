import type { Edit } from './edit.js';

const logger = /powertools.logger.lib.esm.Logger\.js$/;
const envUtils = /powertools.commons.lib.esm.envUtils\.js$/;

/** What the build changes in Logger, Metrics and Tracer. */
export const powertoolsEdits: readonly Edit[] = [
  // Only to sample debug logs.
  [
    logger,
    {
      "import { randomInt } from 'node:crypto';":
        "const randomInt = (...range) => require('node:crypto').randomInt(...range);",
    },
  ],
  // Only to trace outbound requests.
  [
    /powertools.tracer.lib.esm.provider.ProviderService\.js$/,
    {
      "import http from 'node:http';": '',
      "import https from 'node:https';": '',
      'captureHTTPsGlobal(http);': "captureHTTPsGlobal(require('node:http'));",
      'captureHTTPsGlobal(https);': "captureHTTPsGlobal(require('node:https'));",
    },
  ],
  // The environment is slow to read. Each call would ask it many times for this, which Lambda sets once.
  [
    envUtils,
    {
      'const shouldUseInvokeStore = () => {':
        'let concurrent; const shouldUseInvokeStore = () => (concurrent ??= isConcurrent()), isConcurrent = () => {',
    },
  ],
  // Each line would parse the trace header a second time, for a buffer that is off.
  [
    logger,
    {
      'const traceId = getXRayTraceIdFromEnv();':
        'const traceId = this.#bufferConfig.enabled ? getXRayTraceIdFromEnv() : undefined;',
    },
  ],
  // Each line would take the whole trace header apart, for its first field.
  [
    envUtils,
    {
      'const getXRayTraceIdFromEnv = () => {':
        'const getXRayTraceIdFromEnv = () => { const root = /^Root=([\\w-]+);/.exec(globalThis.awslambda?.InvokeStore?.getXRayTraceId() ?? process.env._X_AMZN_TRACE_ID)?.[1]; if (root) return root;',
    },
  ],
  // Each line would list the levels anew.
  [
    logger,
    {
      'class Logger extends': 'const levels = Object.entries(LogLevelThreshold); class Logger extends',
      'of Object.entries(LogLevelThreshold))': 'of levels)',
    },
  ],
  // This replacer is for errors, cycles and bigints, which a line of texts and numbers does not have.
  [
    logger,
    {
      'class Logger extends':
        "const scalars = ['string', 'number', 'boolean'], isFlat = (line) => Object.keys(line).every((key) => scalars.includes(typeof line[key])); class Logger extends",
      'getJsonReplacer() {': 'static #publishedReplacer = this.prototype.getJsonReplacer; getJsonReplacer() {',
      'log.getAttributes(), this.getJsonReplacer(),':
        'log.getAttributes(), !this.#jsonReplacerFn && this.getJsonReplacer === Logger.#publishedReplacer && isFlat(log.getAttributes()) ? undefined : this.getJsonReplacer(),',
    },
  ],
  // V8 lists an object's keys several times as fast as its entries.
  [
    logger,
    {
      'for (const [key, value] of Object.entries(item)) {':
        'for (const key of Object.keys(item)) { const value = item[key];',
    },
  ],
  // Each metric would list the units anew.
  [
    /powertools.metrics.lib.esm.Metrics\.js$/,
    {
      'class Metrics extends':
        'const units = Object.values(MetricUnits), resolutions = Object.values(MetricResolutions); class Metrics extends',
      '!Object.values(MetricUnits).': '!units.',
      '!Object.values(MetricResolutions).': '!resolutions.',
    },
  ],
];
