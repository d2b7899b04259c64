import { isDeepStrictEqual } from 'node:util';
import { Annotations } from 'aws-cdk-lib/core';
import type { Construct } from 'constructs';
import { outlineOf } from '../src/manifest.js';
import { objectOf } from '../src/json/values.js';
import { builtOutlineOf } from './functions/code.js';
import type { McpServiceProps } from './props.js';

/**
 * Warns if the stack is made for one app while its functions serve another. The build loads the entry in a process of
 * its own, so the two apps are compared by their outlines. Nothing is known of an entry that CDK has not bundled.
 */
export function warnOfAnotherApp(service: Construct, { app, entry }: McpServiceProps): void {
  const built = builtOutlineOf(entry);
  if (!built) return;
  const given = objectOf(JSON.parse(JSON.stringify(outlineOf(app))));
  const differences = Object.keys(given).filter((part) => !isDeepStrictEqual(given[part], built[part]));
  if (differences.length === 0) return;
  Annotations.of(service).addWarningV2(
    'gatehouse:another-app',
    `app (${app.name} ${app.version}) is not the app that ${entry} exports (${String(built.name)} ${String(built.version)}). ` +
      `They differ in: ${differences.join(', ')}. The routes, scopes and storage are made for app, so pass the one that the entry gives to lambdaHandler.`,
  );
}
