import { dummyKey, prompt, use, type Product } from './product.js';

export const codex: Product = {
  title: 'Codex',
  package: '@openai/codex',
  version: '0.177.4',
  program: '@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex',
  files: ({ url, token, modelUrl, project }) => ({
    '.codex/config.toml': `model_provider = "scripted"
check_for_update_on_startup = false
mcp_oauth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
features = { plugins = false, apps = false }
projects."${project}".trust_level = "trusted"

[model_providers.scripted]
name = "scripted"
base_url = "${modelUrl}/v1"
env_key = "MODEL_KEY"
wire_api = "responses"

[mcp_servers.desk]
url = "${url}"
required = true
default_tools_approval_mode = "approve"
${token ? 'bearer_token_env_var = "DESK_TOKEN"' : ''}
`,
  }),
  environment: ({ token }) => ({ MODEL_KEY: dummyKey, ...(token && { DESK_TOKEN: token }) }),
  headless: ['exec', '--skip-git-repo-check', prompt],
  terminal: { args: ['--no-daemon'], ready: /for shortcuts/ },
  signIn: ['mcp', 'login', 'desk'],
  async confirm(terminal) {
    await terminal.press('Enter');
  },
  // Its model calls tools from JavaScript, and waits for a script that is still running.
  async call(model, tool, input) {
    let turn = await use(model, 'exec', `text(await tools.mcp__desk__${tool}(${JSON.stringify(input)}));`);
    for (;;) {
      const cell_id = /^Script running with cell ID (\S+)/m.exec(turn.shown)?.[1];
      if (!cell_id) return turn;
      turn = await use(model, 'wait', { cell_id });
    }
  },
};
