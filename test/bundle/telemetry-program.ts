// Uses the three Powertools as an author might, so that their output can be compared with and without the build's edits.
import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics } from '@aws-lambda-powertools/metrics';
import { Tracer } from '@aws-lambda-powertools/tracer';

const root = '1-5759e988-bd862e3fe1be46a994272793';
const headers = [
  `Root=${root};Parent=53995c3f42cd8ad8;Sampled=1`,
  `Self=1-2-3;Root=${root};Parent=53995c3f42cd8ad8;Sampled=1;Lineage=a:1`,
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

for (const header of headers.slice(0, 2)) {
  process.env._X_AMZN_TRACE_ID = header;
  const outer = tracer.getSegment()!.addNewSubsegment('outer');
  console.log(outer.toString(), outer.segment.trace_id);
  outer.addNewSubsegment('inner').addAnnotation('key', 'value');
  outer.close();
  console.log(outer.toString());
}
