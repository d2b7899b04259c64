import { join, resolve } from 'node:path';
import { build } from '../../src/dev/bundle/build.js';
import { metrics } from '../../src/core/metrics.js';
import { mcpEvent } from '../bench/events.js';
import { runInstance, type Report } from '../bench/lambda.js';
import { entrySource, linesOf, project } from '../dev/bundle/project.js';
import { toolCall } from '../support/mcp.js';

const secret = 'planted-5ecret';
const input = `input: { type: 'object', properties: { text: { type: 'string', maxLength: 20 } }, additionalProperties: false }`;
const operations = {
  echo: `${input}, run: (input, { logger }) => (logger.info('echoing', { mine: 1 }), input)`,
  throws: `run: () => { throw new Error('The ledger is closed.'); }`,
  guarded: `access: { roles: ['clerk', 'Prüfer'] }, run: () => null`,
  scoped: `access: { scopes: ['notes:write'] }, run: () => null`,
  fetches: `${input}, run: async ({ text }) => {
    const server = createServer((_request, response) => response.end()).unref();
    await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
    return { status: (await fetch('http://127.0.0.1:' + server.address().port + '/' + text)).status };
  }`,
  nests: `${input}, run: async ({ text }) => {
    await new Promise((resolve) => setTimeout(resolve, text.length));
    own.putAnnotation('mine', text);
    const inner = own.getSegment().addNewSubsegment(text);
    if (text !== 'left-open') inner.close();
  }`,
  calls: `run: async () => {
    new Tracer();
    const server = createServer((_request, response) => response.end()).unref();
    await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
    await new Promise((ended) => require('node:http').get('http://127.0.0.1:' + server.address().port, (response) => response.resume().on('end', ended)));
  }`,
};
const preamble = `import { createServer } from 'node:http';
  import { Tracer } from ${JSON.stringify(resolve('node_modules/@aws-lambda-powertools/tracer/lib/esm/index.js'))};
  const own = new Tracer({ captureHTTPsRequests: false });`;

const claims = { sub: secret, email: `${secret}@example.com`, nickname: secret };
const call = (name: string, input: object = {}) =>
  mcpEvent('tools/call', { name: `notes_${name}`, arguments: input }, claims);

async function built(source: string): Promise<string> {
  const folder = await project({ 'handler.ts': source });
  return (await build({ entry: join(folder, 'handler.ts'), outdir: join(folder, 'out') })).file;
}

let file: string;
beforeAll(async () => {
  file = await built(entrySource(operations, preamble));
});

describe('a traced function', () => {
  const events = [
    call('echo', { text: secret }),
    call('echo', { text: secret.repeat(2), [secret]: 1 }),
    call('throws'),
    call('guarded'),
    call('scoped'),
    call('fetches', { text: secret }),
    call(secret),
    mcpEvent('tools/list', {}, claims),
    mcpEvent('server/discover', {}, claims),
    {
      ...call('echo'),
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'initialize',
        params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: secret, version: '1' } },
      }),
    },
  ];
  let report: Report;
  let lines: any[];
  beforeAll(async () => {
    report = await runInstance({ file, events, environment: { POWERTOOLS_LOGGER_LOG_EVENT: 'true' } });
    lines = linesOf(report.output);
  });

  it('writes EMF in which each metric has its own dimensions, unit and value', () => {
    const emitted = lines.flatMap((line) =>
      (line._aws?.CloudWatchMetrics ?? []).flatMap(({ Namespace, Dimensions, Metrics }: any) =>
        Metrics.map(({ Name, Unit }: { Name: keyof typeof metrics; Unit: string }) => {
          expect([Namespace, line.service, Dimensions]).toEqual([
            'Gatehouse',
            'notes',
            [['service', ...metrics[Name]]],
          ]);
          expect([Unit, line[Name]]).toEqual(
            Name.endsWith('_ms')
              ? ['Milliseconds', expect.any(Number)]
              : ['Count', Name.endsWith('.count') ? 1 : expect.any(Number)],
          );
          return [Name, ...metrics[Name].map((dimension) => line[dimension])].join(' ');
        }),
      ),
    );
    const called = (tool: string) => [
      `mcp.tools.call.count ${tool}`,
      `mcp.tools.call.duration_ms ${tool}`,
      ...(tool.endsWith('true') ? [`mcp.tools.result.characters ${tool}`] : []),
    ];
    expect(emitted).toEqual([
      'mcp.cold.starts.count',
      ...called('notes_echo true'),
      ...called('notes_echo false'),
      'mcp.validation.failures.count notes_echo',
      ...called('notes_throws false'),
      'mcp.internal.errors.count',
      ...called('notes_guarded false'),
      'mcp.role.denied.count notes_guarded clerk,Pr%C3%BCfer',
      ...called('notes_scoped false'),
      'mcp.scope.denied.count notes_scoped',
      ...called('notes_fetches true'),
      'mcp.protocol.errors.count -32602',
      'mcp.tools.list.count',
      'mcp.discover.count',
      'mcp.initialize.count',
    ]);
  });

  it('logs one line for each call, with nothing of an earlier line', () => {
    const calls = lines
      .filter(({ message }) => message === 'call')
      .sort((a, b) => a.aws_request_id.localeCompare(b.aws_request_id));
    expect(
      calls.map(({ level, operation, problem, error, mine }) => [level, operation, problem, error?.message, mine]),
    ).toEqual([
      ['INFO', 'notes.echo', undefined, undefined, undefined],
      ['WARN', 'notes.echo', 'validation-failed', undefined, undefined],
      ['ERROR', 'notes.throws', 'internal-error', 'The ledger is closed.', undefined],
      ['WARN', 'notes.guarded', 'forbidden', undefined, undefined],
      ['WARN', 'notes.scoped', 'forbidden', undefined, undefined],
      ['INFO', 'notes.fetches', undefined, undefined, undefined],
    ]);
    expect(calls.map((line) => [line.xray_trace_id, line.correlation_id])).toEqual(
      report.segments.map((segment) => [segment.trace_id, segment.annotations.correlation_id]),
    );
  });

  it('sends a subsegment for each call, flagged by its outcome', () => {
    expect(
      report.segments.map(({ name, error, fault, annotations }) => [name, error, fault, annotations.ColdStart]),
    ).toEqual([
      ['notes_echo', undefined, undefined, true],
      ['notes_echo', true, undefined, false],
      ['notes_throws', undefined, true, false],
      ['notes_guarded', true, undefined, false],
      ['notes_scoped', true, undefined, false],
      ['notes_fetches', undefined, undefined, false],
    ]);
    expect(report.segments[0]).toMatchObject({ type: 'subsegment', parent_id: '53995c3f42cd8ad8' });
    expect(new Set(report.segments.map(({ id }) => /^[0-9a-f]{16}$/.exec(id)![0])).size).toBe(6);
    expect(JSON.stringify(report.segments)).not.toMatch(/ledger|metadata|in_progress|127\.0\.0\.1/);
  });

  it('lets nothing of the token, the user or the arguments into a log, metric or trace', () => {
    expect(report.answers[0]!.body).toContain(secret);
    const recorded = report.output + JSON.stringify(report.segments);
    for (const part of [secret, ...events[0]!.headers.authorization.split(/[ .]/)])
      expect(recorded).not.toContain(part);
  });
});

it('has sent the segment by the time it answers, as the process ends there', async () => {
  const { segments } = await runInstance({ file, events: [call('echo')] });
  expect(segments).toHaveLength(1);
});

it('nests an author’s subsegments under their own call, in a batch and when one is left open', async () => {
  const texts = ['the-slowest-one', 'quick', 'left-open'];
  const messages = texts.map((text, id) => toolCall('notes_nests', { text }, id));
  const { headers, ...event } = call('nests');
  const batch = {
    ...event,
    headers: { authorization: headers.authorization, 'content-type': 'application/json' },
    body: JSON.stringify(messages),
  };
  const { segments } = await runInstance({ file, events: [batch] });
  for (const text of texts) {
    const outer = segments.find(({ annotations }) => annotations?.mine === text);
    expect(outer).toMatchObject({ name: 'notes_nests', parent_id: '53995c3f42cd8ad8' });
    const inner = [...segments.filter(({ parent_id }) => parent_id === outer.id), ...(outer.subsegments ?? [])];
    expect(inner.map(({ name }) => name)).toEqual([text]);
  }
});

it('lets an author’s Tracer record outbound requests', async () => {
  const { segments } = await runInstance({ file, events: [call('calls')] });
  expect(JSON.stringify(segments)).toMatch(/"namespace":"remote".*"status":200/);
});

it('takes the namespace from the environment, and sends nothing with tracing off', async () => {
  const environment = { POWERTOOLS_TRACE_ENABLED: 'False', POWERTOOLS_METRICS_NAMESPACE: 'Billing' };
  const { output, segments } = await runInstance({ file, events: [call('echo')], environment });
  expect([linesOf(output)[0]._aws.CloudWatchMetrics[0].Namespace, segments]).toEqual(['Billing', []]);
});

it('uses a tracer of the author’s in place of X-Ray, which it does not load', async () => {
  const tracer = `{ span: (name, work) => work((_annotations, result) => console.log(JSON.stringify({ span: name, result }))) }`;
  const plugged = await built(entrySource({ echo: operations.echo }, '', `{ tracer: ${tracer} }`));
  const { output, segments, builtIns } = await runInstance({ file: plugged, events: [call('echo')] });
  expect([linesOf(output).filter(({ span }) => span), segments]).toEqual([[{ span: 'notes_echo', result: 'ok' }], []]);
  expect(builtIns).not.toContain('NativeModule dgram');
});

it.each(['info', 'error'])('has written every line by the time it answers, after a long %s line', async (level) => {
  const loud = `run: (_input, { logger }) => logger.${level}('loud', { text: 'x'.repeat(4_000_000) })`;
  const { output } = await runInstance({ file: await built(entrySource({ loud })), events: [call('loud')] });
  expect(linesOf(output).flatMap(({ message }) => message ?? [])).toEqual(expect.arrayContaining(['loud', 'call']));
});
