import { PassThrough, Writable } from 'node:stream';
import { Console, holdLines } from '../../src/aws/line-console.js';

test('a reader that has gone away ends nothing, however many loggers share its stream', () => {
  const streams = { stdout: new PassThrough(), stderr: new PassThrough() };
  for (let made = 0; made < 20; made++) new Console(streams);
  for (const stream of Object.values(streams)) {
    expect(() => stream.emit('error', new Error('write EPIPE'))).not.toThrow();
    expect(stream.listenerCount('error')).toBe(1);
  }
});

test('held lines leave in order and in one write, before anything awaited goes on', async () => {
  const writes: string[] = [];
  const recording = () => new Writable({ write: (chunk, _encoding, done) => (writes.push(String(chunk)), done()) });
  const streams = { stdout: recording(), stderr: recording() };
  const [metrics, logger] = [new Console(streams), new Console(streams)];
  holdLines(streams.stdout);
  metrics.log('first');
  holdLines(streams.stdout);
  logger.info('second');
  logger.error('elsewhere');
  expect(writes).toEqual(['elsewhere\n']);
  await undefined;
  logger.info('later');
  expect(writes).toEqual(['elsewhere\n', 'first\nsecond\n', 'later\n']);
});
