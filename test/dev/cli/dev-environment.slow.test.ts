import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { gatehouseCommand } from '../../../lib/command-line.js';
import { entrySource, project } from '../bundle/project.js';
import { until } from '../../support/scratch.js';

const see = `rest: 'GET /see', rateLimit: { calls: 9, perSeconds: 9 },
  run: () => [process.env.GREETING, process.env.AWS_ACCESS_KEY_ID, process.env.AWS_ENDPOINT_URL]`;
const AWS_ENDPOINT_URL = 'http://127.0.0.1:9';

test.each([
  [[], 'local'],
  [['--aws'], 'mine'],
])("dev %j gives the function .env, the developer's endpoint, and the key %s", async (flags, key) => {
  const cwd = await project({ 'src/handler.ts': entrySource({ see }), '.env': 'GREETING=Hello' });
  const env = { ...process.env, AWS_ACCESS_KEY_ID: 'mine', AWS_ENDPOINT_URL, GATEHOUSE_DATA: '' };
  const dev = spawn(process.execPath, [...gatehouseCommand(), 'dev', '--port', '0', '--no-watch', ...flags], {
    cwd,
    env,
  });
  const closed = once(dev, 'close');
  let output = '';
  for (const stream of [dev.stdout, dev.stderr]) stream.on('data', (chunk) => (output += chunk));
  try {
    const [, url, authorization] = await until(() => {
      if (dev.exitCode !== null) throw new Error(output);
      return /is ready at (\S+)[^]*(Bearer [^']+)'/.exec(output) ?? undefined;
    });
    const response = await fetch(new URL('/see', url), { headers: { authorization: authorization! } });
    expect(await response.json()).toEqual(['Hello', key, AWS_ENDPOINT_URL]);
  } finally {
    dev.kill();
    await closed;
  }
});
