import type { Ability } from '../../core/definitions/asks.js';
import { isObject, objectOf } from '../../json/values.js';
import { reserved } from './versions.js';

/** Each ability, as a client declares it. */
export const capabilityFor: Readonly<Record<Ability, object>> = {
  form: { elicitation: { form: {} } },
  url: { elicitation: { url: {} } },
  sampling: { sampling: {} },
  'sampling-tools': { sampling: { tools: {} } },
  roots: { roots: {} },
};

/** What a client's capabilities let us ask of it. */
export function abilitiesOf(capabilities: unknown): Ability[] {
  const { elicitation, sampling, roots } = objectOf(capabilities);
  const { form, url } = objectOf(elicitation);
  const has: Record<Ability, boolean> = {
    // An elicitation capability that names no mode means forms.
    form: isObject(form) || (isObject(elicitation) && url === undefined),
    url: isObject(url),
    sampling: isObject(sampling),
    'sampling-tools': isObject(objectOf(sampling).tools),
    roots: isObject(roots),
  };
  return (Object.keys(has) as Ability[]).filter((ability) => has[ability]);
}

/** Whether a client's capabilities include MCP Apps. */
export function showsViews(capabilities: unknown): boolean {
  return isObject(objectOf(objectOf(capabilities).extensions)[reserved.views]);
}
