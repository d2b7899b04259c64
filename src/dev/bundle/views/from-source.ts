import { catalogOf } from '../../../app.js';
import type { App } from '../../../core/definitions/app.js';
import type { BuiltViews } from '../../../features/views/built-view.js';
import { provideViews } from '../../../features/views/built-views.js';

async function build(app: App): Promise<BuiltViews> {
  const { compileViews } = await import('./compile.js');
  const views = await compileViews(catalogOf(app), process.cwd());
  return new Map(views.map(({ name, uri, contents }) => [name, { uri, load: () => Promise.resolve(contents) }]));
}

/** Lets an app that is not bundled serve its views. They are built when first needed, from the working directory. */
export function serveViewsFromSource(app: App): void {
  let built: Promise<BuiltViews> | undefined;
  provideViews(app, () => (built ??= build(app)));
}
