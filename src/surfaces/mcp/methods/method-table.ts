import { own } from '../../../json/values.js';
import { mcpHooksOf } from '../hooks.js';
import { lazy, type Message, type Method } from '../request.js';
import type { Version } from '../versions.js';
import { callTool, listTools } from './tools.js';

const resources = (): Promise<typeof import('./resources.js')> => import('./resources.js');
const prompts = (): Promise<typeof import('./prompts.js')> => import('./prompts.js');

/** The methods that both eras have. */
export const sharedMethods: Readonly<Record<string, Method>> = {
  'tools/list': listTools,
  'tools/call': callTool,
  'resources/list': lazy(resources, (module) => module.listResources),
  'resources/templates/list': lazy(resources, (module) => module.listTemplates),
  'resources/read': lazy(resources, (module) => module.readResource),
  'prompts/list': lazy(prompts, (module) => module.listPrompts),
  'prompts/get': lazy(prompts, (module) => module.getPrompt),
  'completion/complete': lazy(
    () => import('./completion.js'),
    (module) => module.complete,
  ),
};

/** The method that a message names, if a feature adds it in this revision. */
export function addedMethod({ invocation, method }: Message, version: Version): Method | undefined {
  const { catalog } = invocation.runtime;
  return mcpHooksOf(catalog)
    .map((hooks) => own(hooks.methods?.(catalog, version), method))
    .find((found) => found);
}
