import { readFile } from 'node:fs/promises';
import type { Plugin } from 'esbuild';
import { edited, type Edit } from './edit.js';
import { ownModule } from './own-modules.js';
import { powertoolsEdits } from './powertools-edits.js';
import { xrayEdits } from './xray-edits.js';

/** Every change to the text of a telemetry library. */
export const edits: readonly Edit[] = [...powertoolsEdits, ...xrayEdits];

/** Trims what Powertools and the X-Ray SDK cost a cold start and a call. docs/building.md lists the changes. */
export const leanTelemetry: Plugin = {
  name: 'lean-telemetry',
  setup(build) {
    const filter = new RegExp(edits.map(([file]) => file.source).join('|'));
    build.onLoad({ filter, namespace: 'file' }, async ({ path }) => ({
      contents: edited(edits, path, await readFile(path, 'utf8')),
    }));
    build.onResolve({ filter: /^node:console$/ }, ({ importer }) =>
      /powertools.(logger|metrics).lib/.test(importer) ? { path: ownModule('aws/line-console') } : undefined,
    );
    build.onResolve({ filter: /^cls-hooked\/context$/ }, ({ importer }) =>
      importer.includes('aws-xray-sdk-core') ? { path: ownModule('aws/xray-context') } : undefined,
    );
  },
};
