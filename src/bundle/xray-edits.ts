import type { Edit } from './edit.js';

/** A module that is loaded when one of its members is first read. */
const deferred = (name: string): string => `new Proxy({}, { get: (_, key) => require('${name}')[key] })`;

const quickRandom = `new Proxy({}, { get: (_, key) => key === 'randomBytes' ? (size) => { const bytes = Buffer.allocUnsafe(size); while (size--) bytes[size] = Math.random() * 256; return bytes; } : require('crypto')[key] })`;

const subsegment = /xray-sdk-core.dist.lib.+subsegment\.js$/;
const utils = /xray-sdk-core.dist.lib.utils\.js$/;

/** What the build changes in the X-Ray SDK. */
export const xrayEdits: readonly Edit[] = [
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
  // A random id is drawn to fall back on, which a well-formed one never needs.
  [
    /xray-sdk-core.dist.lib.+trace_id\.js$/,
    {
      'var traceID = new TraceID();':
        "if (typeof rawID === 'string' && /^1-[0-9a-f]{8}-[0-9a-f]{24}$/.test(rawID)) return new TraceID(rawID.slice(2, 10), rawID.slice(11)); var traceID = new TraceID();",
    },
  ],
  // The header as Lambda writes it is read in one step.
  [
    utils,
    {
      "traceData.split(';').forEach(":
        "const usual = /^Root=([\\w-]+);Parent=(\\w+);Sampled=(\\d)(?:;Lineage=([\\w:]{1,200}))?$/.exec(traceData); if (usual) return { root: usual[1], parent: usual[2], sampled: usual[3], data: usual[4] ? { Lineage: usual[4] } : data }; traceData.split(';').forEach(",
    },
  ],
  // The SDK's replacer is called for every member, and is there only for a bigint, on which plain JSON throws.
  [
    subsegment,
    {
      'function Subsegment(name) {':
        'const publishedReplacer = SegmentUtils.getJsonStringifyReplacer; function Subsegment(name) {',
      'function serialize(object) {':
        'function serialize(object) { if (!object && !this.metadata && !this.subsegments && SegmentUtils.getJsonStringifyReplacer === publishedReplacer) try { return JSON.stringify(this); } catch {}',
    },
  ],
  // Serialised for a debug line, even when none is written.
  [utils, { "'Segment started: ' + JSON.stringify(traceData)": "'Segment started: ' + xAmznTraceId" }],
  // The JSON is the same, and the copy is made in one step.
  [
    subsegment,
    {
      'var thisCopy = Utils.objectWithoutProperties(this, ignore, false);':
        'var thisCopy = { ...this }; for (const key of ignore) if (key in thisCopy) thisCopy[key] = undefined;',
    },
  ],
  // The JSON is the same, and V8 keeps the object in its quick form.
  [subsegment, { 'delete this.in_progress;': 'this.in_progress = undefined;' }],
];
