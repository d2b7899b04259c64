import type { Catalog } from '../../../catalog/catalog.js';
import type { OperationEntry } from '../../../catalog/entry.js';
import type { ViewDefinition } from '../../../core/definitions/view.js';
import { nameOf } from '../declared-schemas.js';

/** What a directory's review would find in an app. Each text ends with the fix. */
export interface Findings {
  readonly rejections: readonly string[];
  /** What may be rejected, depending on something that the build cannot see. */
  readonly cautions: readonly string[];
}

/** What a rule finds in each view, with the view's name before it. */
export function inViews({ tools }: Catalog, rule: (view: ViewDefinition) => Iterable<string>): string[] {
  const views = new Set([...tools.values()].flatMap(({ definition }) => definition.view?.definition ?? []));
  return [...views].flatMap((view) => [...rule(view)].map((finding) => `The view ${view.name}: ${finding}`));
}

/** What some rules find in each tool, with the tool's name before it. */
export function inTools({ tools }: Catalog, ...rules: ((tool: OperationEntry) => Iterable<string>)[]): string[] {
  return [...tools.values()].flatMap((tool) =>
    rules.flatMap((rule) => [...rule(tool)].map((finding) => `${nameOf(tool)}: ${finding}`)),
  );
}
