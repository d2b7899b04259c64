import { readFileSync } from 'node:fs';
import { symlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { build } from '../../src/dev/bundle/build.js';
import { listen } from '../auth/loopback.js';
import { mcpEvent } from '../bench/events.js';
import { runInstance } from '../bench/lambda.js';
import { entrySource, linesOf, project } from '../dev/bundle/project.js';

const [traceId, spanId] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];
const traced = { traceparent: `00-${traceId}-${spanId}-01`, tracestate: 'vendor=a' };

function call(name: string, headers = {}) {
  const event = mcpEvent('tools/call', { name: `notes_${name}` });
  return { ...event, headers: { ...event.headers, ...headers } };
}

async function built(files: Record<string, string>): Promise<string> {
  const folder = await project({ ...files, 'node_modules/.keep': '' });
  await symlink(resolve('node_modules/@opentelemetry'), join(folder, 'node_modules/@opentelemetry'));
  return (await build({ entry: join(folder, 'handler.ts'), outdir: join(folder, 'out') })).file;
}

test("an X-Ray subsegment is annotated with the caller's trace", async () => {
  const file = await built({ 'handler.ts': entrySource({ read: 'run: () => null' }) });
  const { segments } = await runInstance({ file, events: [call('read', traced)] });
  expect(segments).toMatchObject([{ annotations: { trace_id: traceId, parent_span_id: spanId } }]);
});

describe("the manual's OpenTelemetry recipe", () => {
  let file: string;
  beforeAll(async () => {
    const [, recipe] = /```ts\n(\/\/ src\/tracer\.ts\n[^]*?)```/.exec(readFileSync('docs/telemetry.md', 'utf8'))!;
    const operations = {
      read: `run: async () => { await new Promise(setImmediate); trace.getTracer('mine').startSpan('query').end(); }`,
      throws: `run: () => { throw new Error('The ledger is closed.'); }`,
    };
    const preamble = `import { trace } from '@opentelemetry/api'; import { tracer } from './tracer.js';`;
    file = await built({ 'tracer.ts': recipe!, 'handler.ts': entrySource(operations, preamble, '{ tracer }') });
  });

  async function run(events: object[], status = 200) {
    const exported: any[] = [];
    const collector = await listen(async (request, response) => {
      exported.push(...((await json(request)) as any).resourceSpans);
      response.writeHead(status).end('{}');
    });
    const environment = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.origin, OTEL_SERVICE_NAME: 'notes' };
    const report = await runInstance({ file, events, environment }).finally(collector.close);
    const spans = exported.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope: any) => scope.spans));
    return { ...report, exported, span: (name: string) => spans.find((span) => span.name === name) };
  }

  test("makes a call the child of the caller's span and the parent of the handler's, and sends X-Ray nothing", async () => {
    const { span, exported, segments } = await run([call('read', traced), call('throws')]);
    expect(span('notes_read')).toMatchObject({
      traceId,
      parentSpanId: spanId,
      traceState: 'vendor=a',
      status: { code: 0 },
    });
    expect(span('notes_read').attributes).toContainEqual({ key: 'operation', value: { stringValue: 'notes.read' } });
    expect(span('query')).toMatchObject({ traceId, parentSpanId: span('notes_read').spanId });
    expect(span('notes_throws')).toMatchObject({ status: { code: 2 }, traceId: expect.not.stringMatching(traceId) });
    expect(exported[0].resource.attributes).toContainEqual({ key: 'service.name', value: { stringValue: 'notes' } });
    expect(segments).toEqual([]);
  });

  test('logs a refused export, and still answers', async () => {
    const { answers, output } = await run([call('read', traced)], 400);
    expect(JSON.parse(answers[0]!.body).result.isError).toBe(false);
    expect(linesOf(output)).toContainEqual(expect.objectContaining({ message: 'telemetry failed' }));
  });
});
