import type { Method } from '../request.js';
import { callTool, listTools } from './tools.js';

/** A method whose code is loaded when it is first called, so that a tool call does not pay for it. */
export function lazy<Module>(load: () => Promise<Module>, pick: (module: Module) => Method): Method {
  return async (request) => pick(await load())(request);
}

const resources = (): Promise<typeof import('./resources.js')> => import('./resources.js');
const prompts = (): Promise<typeof import('./prompts.js')> => import('./prompts.js');
const skills = (): Promise<typeof import('../../../features/skills/methods.js')> =>
  import('../../../features/skills/methods.js');

/** The methods that both eras have. */
export const sharedMethods: Readonly<Record<string, Method>> = {
  'tools/list': listTools,
  'tools/call': callTool,
  'resources/list': lazy(resources, (module) => module.listResources),
  'resources/templates/list': lazy(resources, (module) => module.listTemplates),
  'resources/read': lazy(resources, (module) => module.readResource),
  'resources/directory/read': lazy(skills, (module) => module.readDirectory),
  'skills/list': lazy(skills, (module) => module.listSkills),
  'skills/get': lazy(skills, (module) => module.getSkill),
  'prompts/list': lazy(prompts, (module) => module.listPrompts),
  'prompts/get': lazy(prompts, (module) => module.getPrompt),
  'completion/complete': lazy(
    () => import('./completion.js'),
    (module) => module.complete,
  ),
};
