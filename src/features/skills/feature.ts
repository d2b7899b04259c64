import type { Feature } from '../../feature.js';
import { lazy } from '../../surfaces/mcp/request.js';
import { reserved } from '../../surfaces/mcp/versions.js';

const load = (): Promise<typeof import('./methods.js')> => import('./methods.js');

/** The Skills extension (SEP-2640): a module's folders of instructions, which a model loads when it needs them. */
export const skills: Feature = ({ modules }) => {
  if (!modules.some((module) => module.skills?.length)) return undefined;
  const methods = {
    'skills/list': lazy(load, (module) => module.listSkills),
    'skills/get': lazy(load, (module) => module.getSkill),
    'resources/directory/read': lazy(load, (module) => module.readDirectory),
  };
  const declared = { resources: {}, extensions: { [reserved.skills]: { directoryRead: true } } };
  const isServed = (enabled: typeof modules): boolean => enabled.some((module) => module.skills?.length);
  return {
    methods: (catalog) => (isServed(catalog.modules) ? methods : {}),
    capabilities: (catalog) => (isServed(catalog.modules) ? declared : {}),
    listResources: async ({ invocation }) => (await import('./entries.js')).skillEntries(invocation),
    readResource: async (request, uri) =>
      uri.startsWith('skill://') ? (await load()).readSkillFile(request, uri) : undefined,
  };
};
