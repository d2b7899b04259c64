import { PassThrough } from 'node:stream';
import { Console } from '../../src/aws/line-console.js';

test('a reader that has gone away ends nothing, however many loggers share its stream', () => {
  const streams = { stdout: new PassThrough(), stderr: new PassThrough() };
  for (let made = 0; made < 20; made++) new Console(streams);
  for (const stream of Object.values(streams)) {
    expect(() => stream.emit('error', new Error('write EPIPE'))).not.toThrow();
    expect(stream.listenerCount('error')).toBe(1);
  }
});
