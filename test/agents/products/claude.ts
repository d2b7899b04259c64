import { bearer, dummyKey, prompt, use, type Product } from './product.js';

export const claude: Product = {
  title: 'Claude Code',
  package: '@anthropic-ai/claude-code',
  version: '2.1.358',
  program: '@anthropic-ai/claude-code-linux-x64/claude',
  files: ({ url, token, project }) => ({
    '.claude.json': {
      hasCompletedOnboarding: true,
      hasSeenAutoDefaultNudge: true,
      customApiKeyResponses: { approved: [dummyKey.slice(-20)] },
      projects: { [project]: { hasTrustDialogAccepted: true } },
      mcpServers: { desk: { type: 'http', url, ...bearer(token) } },
    },
    '.claude/settings.json': { permissions: { defaultMode: 'default', allow: ['mcp__desk'] } },
  }),
  environment: ({ modelUrl }) => ({
    ANTHROPIC_API_KEY: dummyKey,
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: '1',
  }),
  headless: ['-p', prompt],
  terminal: { args: [], ready: /for shortcuts/ },
  signIn: ['mcp', 'login', 'desk'],
  async confirm(terminal) {
    await terminal.press('Space', 'Down', 'Enter');
  },
  async call(model, tool, input) {
    const name = `mcp__desk__${tool}`;
    const { tools } = await model.turn();
    // A tool is deferred until the model has searched for it.
    if (!tools.some((one) => one.name === name)) await use(model, 'ToolSearch', { query: `select:${name}` });
    const turn = await use(model, name, input);
    // In a terminal it follows a task by itself, and gives the model another turn when that has ended.
    return turn.shown.includes('started server-side task') ? model.play({ text: 'I will wait.' }) : turn;
  },
};
