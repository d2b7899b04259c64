import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';
import { ownModule } from './own-modules.js';

/** A module that is loaded when one of its members is first read. */
const deferred = (name: string): string => `new Proxy({}, { get: (_, key) => require('${name}')[key] })`;

const quickRandom = `new Proxy({}, { get: (_, key) => key === 'randomBytes' ? (size) => { const bytes = Buffer.allocUnsafe(size); while (size--) bytes[size] = Math.random() * 256; return bytes; } : require('crypto')[key] })`;

/** Changes to a library's file. Each keeps to its line, so that source maps stay true. */
export const edits: readonly (readonly [file: RegExp, replacements: Readonly<Record<string, string>>])[] = [
  // Only to sample debug logs.
  [
    /powertools.logger.lib.esm.Logger\.js$/,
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
  // Only off Lambda: for sampling rules, and for the plugin of EC2.
  [/xray-sdk-core.dist.lib.+[\\/](service_connector|plugin|ec2_plugin)\.js$/, { "require('http')": deferred('http') }],
  // Only to trace version 2 of the AWS SDK, and only this function.
  [
    /xray-sdk-core.dist.lib.patchers.aws_p\.js$/,
    { "var semver = require('semver');": '', 'semver.gte(': "require('semver/functions/gte')(" },
  ],
  // Only for ids, which must differ but are no secret. OpenTelemetry draws its own the same way.
  [
    /xray-sdk-core.dist.lib.(.+[\\/])?(segment|subsegment|trace_id|captured_exception|utils|service_connector)\.js$/,
    { "require('crypto')": quickRandom },
  ],
  // The environment is slow to read. Each call would ask it many times for this, which Lambda sets once.
  [
    /powertools.commons.lib.esm.envUtils\.js$/,
    {
      'const shouldUseInvokeStore = () => {':
        'let concurrent; const shouldUseInvokeStore = () => (concurrent ??= isConcurrent()), isConcurrent = () => {',
    },
  ],
  // Each line would parse the trace header a second time, for a buffer that is off.
  [
    /powertools.logger.lib.esm.Logger\.js$/,
    {
      'const traceId = getXRayTraceIdFromEnv();':
        'const traceId = this.#bufferConfig.enabled ? getXRayTraceIdFromEnv() : undefined;',
    },
  ],
  // Each line would take the whole trace header apart, for its first field.
  [
    /powertools.commons.lib.esm.envUtils\.js$/,
    {
      'const getXRayTraceIdFromEnv = () => {':
        'const getXRayTraceIdFromEnv = () => { const root = /^Root=([\\w-]+);/.exec(globalThis.awslambda?.InvokeStore?.getXRayTraceId() ?? process.env._X_AMZN_TRACE_ID)?.[1]; if (root) return root;',
    },
  ],
  // Each line would list the levels anew.
  [
    /powertools.logger.lib.esm.Logger\.js$/,
    {
      'class Logger extends': 'const levels = Object.entries(LogLevelThreshold); class Logger extends',
      'of Object.entries(LogLevelThreshold))': 'of levels)',
    },
  ],
  // A random id is drawn to fall back on, which a well-formed one never needs.
  [
    /xray-sdk-core.dist.lib.+trace_id\.js$/,
    {
      'var traceID = new TraceID();':
        'var traceID = /^1-[0-9a-f]{8}-[0-9a-f]{24}$/.test(rawID) ? TraceID.Invalid() : new TraceID();',
    },
  ],
  // Serialised for a debug line, even when none is written.
  [
    /xray-sdk-core.dist.lib.utils\.js$/,
    { "'Segment started: ' + JSON.stringify(traceData)": "'Segment started: ' + xAmznTraceId" },
  ],
  // The JSON is the same, and the copy is made in one step.
  [
    /xray-sdk-core.dist.lib.+subsegment\.js$/,
    {
      'var thisCopy = Utils.objectWithoutProperties(this, ignore, false);':
        'var thisCopy = { ...this }; for (const key of ignore) if (key in thisCopy) thisCopy[key] = undefined;',
    },
  ],
  // The JSON is the same, and V8 keeps the object in its quick form.
  [/xray-sdk-core.dist.lib.+subsegment\.js$/, { 'delete this.in_progress;': 'this.in_progress = undefined;' }],
];

// An edit is left out, whole, from a version that lacks one of its texts. That costs only time.
function edited(path: string, source: string): string {
  return edits
    .flatMap(([file, replacements]) => (file.test(path) ? [Object.entries(replacements)] : []))
    .filter((replacements) => replacements.every(([from]) => source.includes(from)))
    .flat()
    .reduce((text, [from, to]) => text.replaceAll(from, to), source);
}

/** Trims what Powertools and the X-Ray SDK cost a cold start and a call. docs/building.md lists the changes. */
export const leanTelemetry: Plugin = {
  name: 'lean-telemetry',
  setup(build) {
    const filter = new RegExp(edits.map(([file]) => file.source).join('|'));
    build.onLoad({ filter, namespace: 'file' }, async ({ path }) => ({
      contents: edited(path, await readFile(path, 'utf8')),
    }));
    build.onResolve({ filter: /^node:console$/ }, ({ importer }) =>
      /powertools.(logger|metrics).lib/.test(importer) ? { path: ownModule('aws/line-console') } : undefined,
    );
    build.onResolve({ filter: /^cls-hooked\/context$/ }, ({ importer }) =>
      importer.includes('aws-xray-sdk-core') ? { path: ownModule('aws/xray-context') } : undefined,
    );
  },
};
