// Functions make these tables, so that no bundle holds them.
import type { OperationEntry } from '../../catalog/entry.js';
import { about, flag, is, listOf, matching, object, oneOf, settings, text } from '../../catalog/settings.js';
import type { ViewCsp, ViewDefinition } from '../../core/definitions/view.js';
import { canonicalJson, quote } from '../../json/values.js';

/** Whether a value is an origin as a content security policy names one, with nothing that could end the directive. */
export const isCspOrigin = (value: unknown): value is string =>
  typeof value === 'string' && /^(https?|wss?):\/\/(\*\.)?[a-z\d][a-z\d.-]*(:(\d+|\*))?\/?$/i.test(value);

function checkView(view: ViewDefinition): void {
  const origins = listOf(is(isCspOrigin, 'Give an origin, such as https://example.com.'));
  const check = settings<ViewDefinition>(
    {
      name: matching(/^[A-Za-z][\w-]{0,63}$/, 'A name is a letter, then at most 63 letters, digits, _ and -.'),
      file: matching(/\.html?$/i, `Give the path of an HTML file, such as 'src/views/table.html'.`),
      csp: settings<ViewCsp>({
        connectDomains: origins,
        resourceDomains: origins,
        frameDomains: origins,
        baseUriDomains: origins,
      }),
      permissions: listOf(oneOf('camera', 'microphone', 'geolocation', 'clipboardWrite')),
      prefersBorder: flag,
      domain: text,
      _meta: object,
    },
    'name',
    'file',
  );
  about(`The view ${quote(view.name)}`, () => check(view));
}

/** The views that an app's operations use, each once. Throws on a mistake in one. */
export function checkedViews(operations: readonly OperationEntry[]): ViewDefinition[] {
  const stray = operations.find(({ definition, surfaces }) => definition.view && !surfaces.includes('mcp'));
  if (stray) throw new Error(`The operation ${stray.id}: only a tool can have a view. Add 'mcp' to its surfaces.`);
  const used = operations.flatMap(({ definition: { view } }) => (view ? [view.definition] : []));
  const views = [...new Map(used.map((view) => [canonicalJson(view), view])).values()];
  views.forEach(checkView);
  const twin = views.find((view) => views.find(({ name }) => name === view.name) !== view);
  if (twin) throw new Error(`Two different views have the name "${twin.name}". Rename one.`);
  return views;
}
