import type { App } from '../../core/definitions/app.js';
import { assets } from '../../schema/built.js';
import type { BuiltViews } from './built-view.js';

// The key is the list of modules, which a copy of an app with other settings shares.
const builders = new WeakMap<App['modules'], () => Promise<BuiltViews>>();

/** Says how to get the views of an app that is served from source, as `testClient` serves it. */
export function provideViews(app: App, build: () => Promise<BuiltViews>): void {
  builders.set(app.modules, build);
}

/** The app's views. */
export async function builtViews(app: App): Promise<BuiltViews> {
  if (assets.views) return assets.views as BuiltViews;
  const build = builders.get(app.modules);
  if (!build) throw new Error(`The views of ${app.name} are not built. Bundle it with "gatehouse build".`);
  return build();
}
