import { bearer, dummyKey, prompt, use, type Product } from './product.js';

export const gemini: Product = {
  title: 'Gemini CLI',
  package: '@google/gemini-cli',
  version: '0.72.0',
  program: '@google/gemini-cli/bundle/gemini.js',
  files: ({ url, token }) => ({
    '.gemini/settings.json': {
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: 'gemini-api-key' } },
      model: { name: 'gemini-3.1-pro-preview' },
      mcpServers: { desk: { type: 'http', url, trust: true, ...bearer(token) } },
    },
  }),
  environment: ({ modelUrl }) => ({
    GEMINI_API_KEY: dummyKey,
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    GEMINI_CLI_TRUST_WORKSPACE: 'true',
    GEMINI_CLI_NO_RELAUNCH: 'true',
    GEMINI_FORCE_FILE_STORAGE: 'true',
  }),
  headless: ['-p', prompt],
  terminal: { args: [], ready: /Type your message/ },
  async signIn(terminal) {
    await terminal.enter('/mcp auth desk');
    await terminal.shows(/Do you want to continue/);
    await terminal.press('Enter');
  },
  call: (model, tool, input) => use(model, `mcp_desk_${tool}`, input),
};
