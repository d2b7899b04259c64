import { readable } from '../../src/dev/cli/dev-output.js';
import { startFixture } from './start.js';

const fixture = await startFixture({
  port: Number(process.env.PORT || 3000),
  onOutput(line) {
    const shown = readable(line);
    if (shown !== undefined) console.log(shown);
  },
});
const stopped = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
console.log(`The conformance fixture is at ${fixture.url}`);
await stopped;
await fixture.close();
