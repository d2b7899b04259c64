import { join } from 'node:path';
import { cacheFolder } from '../install.js';
import { bearer, dummyKey, prompt, use, type Product } from './product.js';

const allowed = ['--allow-tool', 'desk'];

export const copilot: Product = {
  title: 'Copilot CLI',
  package: '@github/copilot',
  version: '1.0.102',
  program: '@github/copilot-linux-x64/copilot',
  files: ({ url, token, project }) => ({
    '.copilot/mcp-config.json': { mcpServers: { desk: { type: 'http', url, tools: ['*'], ...bearer(token) } } },
    '.copilot/config.json': { trustedFolders: [project], banner: 'never' },
  }),
  environment: ({ modelUrl }) => ({
    COPILOT_OFFLINE: 'true',
    COPILOT_AUTO_UPDATE: 'false',
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_PROVIDER_API_KEY: dummyKey,
    COPILOT_MODEL: 'claude-sonnet-4.5',
    // It unpacks itself there on its first start, which is too slow to repeat for each home folder.
    XDG_CACHE_HOME: join(cacheFolder, 'unpacked'),
  }),
  headless: [...allowed, '-p', prompt],
  terminal: { args: allowed, ready: /commands/ },
  async signIn(terminal) {
    await terminal.enter('/mcp auth desk');
  },
  async confirm(terminal) {
    await terminal.press('Enter');
  },
  call: (model, tool, input) => use(model, `desk-${tool}`, input),
};
