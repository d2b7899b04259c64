import type { Catalog } from '../../../catalog/catalog.js';
import type { OperationEntry } from '../../../catalog/entry.js';
import { adviceOn, strayKeys, type KeysOf } from '../../../catalog/stray-keys.js';
import type { ViewCsp, ViewDefinition } from '../../../core/view.js';
import { canonicalJson, isArray, isObject, objectOf, quote } from '../../../json/values.js';

const viewKeys: KeysOf<ViewDefinition> = {
  name: true,
  file: true,
  csp: true,
  permissions: true,
  prefersBorder: true,
  domain: true,
  _meta: true,
};
const cspKeys: KeysOf<ViewCsp> = {
  connectDomains: true,
  resourceDomains: true,
  frameDomains: true,
  baseUriDomains: true,
};
const permissionNames: readonly unknown[] = ['camera', 'microphone', 'geolocation', 'clipboardWrite'];

/** Whether a value is an origin as a content security policy names one, with nothing that could end the directive. */
export const isCspOrigin = (value: unknown): value is string =>
  typeof value === 'string' && /^(https?|wss?):\/\/(\*\.)?[a-z\d][a-z\d.-]*(:(\d+|\*))?\/?$/i.test(value);

function* cspErrors(csp: unknown): Iterable<string> {
  if (!isObject(csp)) yield `csp must be an object, such as { connectDomains: ['https://api.example.com'] }.`;
  for (const key of strayKeys(csp, cspKeys)) yield `csp has the unknown key "${key}". ${adviceOn(key, cspKeys)}`;
  for (const [key, origins = []] of Object.entries(objectOf(csp))) {
    if (!isArray(origins)) yield `csp.${key} must be a list of origins.`;
    for (const origin of isArray(origins) ? origins : []) {
      if (!isCspOrigin(origin)) yield `csp.${key} has ${quote(origin)}. Give an origin, such as https://example.com.`;
    }
  }
}

function* viewErrors(view: ViewDefinition): Iterable<string> {
  const { name, file, csp = {}, permissions = [], prefersBorder = false, domain = '', _meta = {} } = objectOf(view);
  for (const key of strayKeys(view, viewKeys)) yield `it has the unknown key "${key}". ${adviceOn(key, viewKeys)}`;
  if (typeof name !== 'string' || !/^[A-Za-z][\w-]{0,63}$/.test(name))
    yield 'a name is a letter, then at most 63 letters, digits, _ and -.';
  if (typeof file !== 'string' || !/\.html?$/i.test(file))
    yield `file is ${quote(file)}. Give the path of an HTML file, such as 'src/views/table.html'.`;
  yield* cspErrors(csp);
  if (!isArray(permissions) || !permissions.every((one) => permissionNames.includes(one)))
    yield `permissions is ${quote(permissions)}. Give a list of any of ${permissionNames.join(', ')}.`;
  if (typeof prefersBorder !== 'boolean') yield 'prefersBorder must be true or false.';
  if (typeof domain !== 'string') yield 'domain must be a string.';
  if (!isObject(_meta)) yield '_meta must be an object.';
}

function* operationErrors({ definition, surfaces }: OperationEntry): Iterable<string> {
  const { view, visibility = ['model'] } = objectOf(definition);
  if (view !== undefined && objectOf(view).kind !== 'view') yield 'its view must be what defineView gives.';
  if (view !== undefined && !surfaces.includes('mcp')) yield `only a tool can have a view. Add 'mcp' to its surfaces.`;
  if (!isArray(visibility) || visibility.length === 0 || visibility.some((one) => one !== 'model' && one !== 'app'))
    yield `visibility is ${quote(visibility)}. Write ['app'], ['model'] or both.`;
}

function refuse(errors: readonly string[]): void {
  if (errors.length > 0) throw new Error(errors.join('\n'));
}

/** The views that an app's operations use, each once. Throws one error that lists what is wrong with them. */
export function checkedViews({ operations }: Catalog): ViewDefinition[] {
  refuse(operations.flatMap((one) => [...operationErrors(one)].map((error) => `The operation ${one.id}: ${error}`)));
  const used = operations.flatMap(({ definition: { view } }) => (view ? [view.definition] : []));
  const views = [...new Map(used.map((view) => [canonicalJson(view), view])).values()];
  refuse(views.flatMap((view) => [...viewErrors(view)].map((error) => `The view ${quote(view.name)}: ${error}`)));
  const twins = views.filter((view) => views.find(({ name }) => name === view.name) !== view);
  refuse(twins.map(({ name }) => `Two different views have the name "${name}". Rename one.`));
  return views;
}
