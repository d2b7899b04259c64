// Uses the three Powertools as an author might, so that their output can be compared with and without the build's edits.
import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { Tracer } from '@aws-lambda-powertools/tracer';
import xray from 'aws-xray-sdk-core';

const root = '1-5759e988-bd862e3fe1be46a994272793';
const headers = [
  `Root=${root};Parent=53995c3f42cd8ad8;Sampled=1`,
  `Self=1-2-3;Root=${root};Parent=53995c3f42cd8ad8;Sampled=1;Lineage=a:1`,
  `Root=${root};Parent=53995c3f42cd8ad8;Sampled=1;Lineage=1:a87bd80c:0`,
  `Root=${root};Parent=53995c3f42cd8ad8;Sampled=0;Lineage=1:a87bd80c:0;Tenant=a`,
  'Root=1-0000e988-bd862e3fe1be46a994272793;Parent=53995c3f42cd8ad8;Sampled=0',
  `Root=${root};Parent=53995c3f42cd8ad8;Sampled=0;Lineage=${'1'.repeat(250)}`,
  ` Root=${root}`,
  root,
  'Root=garbled;Parent=53995c3f42cd8ad8;Sampled=1',
  '',
];
const logger = new Logger({ logLevel: 'TRACE' });
const buffering = new Logger({ logBufferOptions: { enabled: true } });
const metrics = new Metrics({ namespace: 'Test' });
const tracer = new Tracer({ captureHTTPsRequests: false });

for (const header of headers) {
  process.env._X_AMZN_TRACE_ID = header;
  for (const level of ['trace', 'debug', 'info', 'warn', 'error', 'critical'] as const) logger[level]('100%s\n%%');
  buffering.debug('held back');
  buffering.error('lets it out');
  metrics.addDimension('empty', '');
  metrics.addMetric('calls', 'Count', 1);
  metrics.publishStoredMetrics();
}

class Shouting extends Logger {
  protected override getJsonReplacer() {
    return (_key: string, value: unknown) => (typeof value === 'string' ? value.toUpperCase() : value);
  }
}
const redacting = new Logger({ jsonReplacerFn: (key, value) => (key === 'pin' ? 'hidden' : value) });
const cycle: Record<string, unknown> = {};
cycle.self = cycle;
const error = Object.assign(new Error('failed'), { stack: 'Error: failed' });
for (const one of [logger, redacting, new Shouting()])
  one.info('flat', { pin: '1234', count: 1, lost: NaN, yes: true, none: null, empty: '', level: 'reserved' });
for (const value of [10n, error, cycle, [1n], new Date(0), () => 1]) logger.info('not flat', { value });
const withoutPin = (key: string, value: unknown) => (key === 'pin' ? 0 : value);
Object.assign(Logger.prototype, {
  getJsonReplacer: () => withoutPin,
});
logger.info('patched', { pin: '1234' });

for (const wrong of [['Parsecs'], ['Count', 7]] as any[]) {
  try {
    metrics.addMetric('calls', wrong[0], 1, wrong[1]);
  } catch (refusal) {
    console.log(String(refusal));
  }
}

for (const header of headers.slice(0, 6)) {
  process.env._X_AMZN_TRACE_ID = header;
  const outer = tracer.getSegment()!.addNewSubsegment('outer');
  console.log(outer.toString(), outer.segment.trace_id, outer.segment.id, outer.segment.additionalTraceData);
  outer.addNewSubsegment('inner').addAnnotation('key', 'value');
  outer.close();
  console.log(outer.toString());
  outer.addMetadata('large', 10n);
  console.log(outer.toString());
}

const counted = tracer.getSegment()!.addNewSubsegment('counted');
counted.addAttribute('count', 10n);
console.log(counted.toString());

const bare = tracer.getSegment()!.addNewSubsegment('bare');
bare.addAnnotation('pin', '1234');
console.log(bare.toString(), bare.serialize({ other: 1n } as never));
Object.assign(xray.SegmentUtils, { getJsonStringifyReplacer: () => withoutPin });
console.log(bare.toString());
