import { bearer, dummyKey, prompt, use, type Product } from './product.js';

export const opencode: Product = {
  title: 'OpenCode',
  package: 'opencode-ai',
  version: '1.19.5',
  program: 'opencode-linux-x64/bin/opencode',
  files: ({ url, token, modelUrl }) => ({
    '.config/opencode/opencode.json': {
      autoupdate: false,
      share: 'disabled',
      model: 'scripted/model',
      enabled_providers: ['scripted'],
      provider: {
        scripted: {
          npm: '@ai-sdk/openai-compatible',
          options: { baseURL: `${modelUrl}/v1`, apiKey: dummyKey },
          models: { model: { tool_call: true, limit: { context: 400_000, output: 8000 } } },
        },
      },
      mcp: { desk: { type: 'remote', url, ...bearer(token), ...(token && { oauth: false }) } },
    },
  }),
  environment: () => ({
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
    OPENCODE_DISABLE_CLAUDE_CODE: '1',
    OPENCODE_PURE: '1',
    npm_config_offline: 'true',
  }),
  headless: ['run', '--title', 'Test', prompt],
  terminal: { args: [], ready: /Ask anything/ },
  signIn: ['mcp', 'auth', 'desk'],
  call: (model, tool, input) => use(model, `desk_${tool}`, input),
};
