// `npm run test:agents`. Installs the products, then runs `trials.ts` where they can reach nothing but loopback.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cacheFolder, install } from './install.js';
import { selection } from './selection.js';

const PATH = `${process.env.PATH}:/usr/sbin:/sbin`;
const lacking = ['unshare', 'ip', 'tmux', 'chromium'].filter(
  (program) => spawnSync('sh', ['-c', `command -v ${program}`], { env: { PATH } }).status !== 0,
);
if (process.platform !== 'linux' || process.arch !== 'x64' || lacking.length > 0) {
  console.error(
    `This needs Linux on x64, with ${lacking.join(', ') || 'its namespaces'}. See docs/contributing/checks.md.`,
  );
  process.exit(1);
}

install(selection.products.map(([, product]) => product));

// Ctrl-C ends the trials, and this process stays to remove their files.
process.on('SIGINT', () => undefined);
const scratch = mkdtempSync(join(tmpdir(), 'gatehouse-agents-'));
// The namespace for process ids ends whatever a product leaves running.
const namespaces = ['--map-root-user', '--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
const trials = [process.execPath, '--import', 'tsx', 'test/agents/trials.ts', ...selection.names];
const child = spawn('unshare', [...namespaces, 'sh', '-c', 'ip link set lo up && "$@"', 'sh', ...trials], {
  stdio: 'inherit',
  env: { PATH, HOME: scratch, TMPDIR: scratch, GATEHOUSE_AGENTS: cacheFolder, AWS_EC2_METADATA_DISABLED: 'true' },
});
const [status] = await once(child, 'exit');
rmSync(scratch, { recursive: true, force: true });
process.exitCode = status ?? 1;
