import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';

/** A module that is loaded when one of its members is first read or set. */
const deferred = (name: string): string =>
  `new Proxy({}, { get: (_, key) => require('${name}')[key], set: (_, key, value) => Reflect.set(require('${name}'), key, value) })`;

/** Each edit keeps to its line. One whose text a newer version lacks does nothing, which costs only time. */
const edits: readonly (readonly [file: RegExp, from: string, to: string])[] = [
  // Only to sample debug logs.
  [
    /powertools.logger.lib.esm.Logger\.js$/,
    "import { randomInt } from 'node:crypto';",
    "const randomInt = (...range) => require('node:crypto').randomInt(...range);",
  ],
  // Only to trace outbound requests.
  [
    /tracer.lib.esm.provider.ProviderService\.js$/,
    "import http from 'node:http';",
    `const http = ${deferred('http')};`,
  ],
  [
    /tracer.lib.esm.provider.ProviderService\.js$/,
    "import https from 'node:https';",
    `const https = ${deferred('https')};`,
  ],
  // Only off Lambda: for sampling rules, and for the plugins of EC2 and ECS.
  [/xray-sdk-core.dist.lib.+(service_connector|plugin)\.js$/, "require('http')", deferred('http')],
  [/xray-sdk-core.dist.lib.+ecs_plugin\.js$/, "require('os')", deferred('os')],
  // Only to trace version 2 of the AWS SDK, and only this function.
  [/xray-sdk-core.dist.lib.patchers.aws_p\.js$/, 'semver.gte(', "require('semver/functions/gte')("],
  [/xray-sdk-core.dist.lib.patchers.aws_p\.js$/, "var semver = require('semver');", ''],
  // Only when an assertion fails. The package has had no release since 2017.
  [
    /cls-hooked.context\.js$/,
    "require('assert')",
    "{ ok: (value, message) => value || require('assert').ok(value, message) }",
  ],
];

/** Has Powertools and the X-Ray SDK load what they seldom use when they use it, instead of at every cold start. */
export const deferredLoads: Plugin = {
  name: 'deferred-loads',
  setup(build) {
    const filter = new RegExp(edits.map(([file]) => file.source).join('|'));
    build.onLoad({ filter }, async ({ path }) => {
      const due = edits.filter(([file]) => file.test(path));
      const contents = due.reduce((source, [, from, to]) => source.replaceAll(from, to), await readFile(path, 'utf8'));
      return { contents };
    });
  },
};
