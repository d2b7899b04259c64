import { Logger } from '@aws-lambda-powertools/logger';
import { Metrics, MetricUnit } from '@aws-lambda-powertools/metrics';
import { metricNamespace } from '../core/metrics.js';
import type { Telemetry, Tracer } from '../core/ports.js';
import { holdLines } from './line-console.js';

/** Something that holds data back, until `flush` has sent it. */
export interface Flushable {
  /** Settles once everything recorded has left the process, which Lambda may then freeze. It never rejects. */
  flush(): Promise<void>;
}

const untraced: Tracer = { span: (_name, work) => work(() => undefined) };

const setting = (name: string): string => process.env[name]?.trim() ?? '';

// Powertools' own rule, applied before its Tracer is loaded, because loading it is most of a cold start.
function isTraced(): boolean {
  const off = setting('POWERTOOLS_TRACE_ENABLED').toLowerCase() === 'false' || setting('AWS_SAM_LOCAL') !== '';
  return !off && !['', 'AWS_Lambda_amplify-mock'].includes(setting('AWS_EXECUTION_ENV'));
}

async function tracingFor(service: string, tracer: Tracer | undefined): Promise<Tracer & Flushable> {
  if (!tracer && isTraced()) return (await import('./xray.js')).createXRay(service);
  return { span: (name, work) => (tracer ?? untraced).span(name, work), flush: () => Promise.resolve() };
}

// Node queues what a full pipe will not take.
const drained = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((done) => stream.write('', done));

/** Telemetry through Powertools for AWS Lambda. `tracer` takes the place of X-Ray. */
export async function createPowertools(service: string, tracer?: Tracer): Promise<Telemetry & Flushable> {
  const logger = new Logger({ serviceName: service });
  const namespace = setting('POWERTOOLS_METRICS_NAMESPACE') || metricNamespace;
  const metrics = new Metrics({ serviceName: service, namespace });
  const tracing = await tracingFor(service, tracer);
  return {
    ...tracing,
    async flush() {
      await tracing.flush();
      if (process.stdout.writableLength > 0) await drained(process.stdout);
      if (process.stderr.writableLength > 0) await drained(process.stderr);
    },
    // Appended keys belong to the whole process, so each line brings its own.
    log: (level, message, fields) => logger[level](message, fields),
    // So does the buffer of metrics: it is filled and emptied with no await between.
    measure(values, dimensions = {}) {
      holdLines(process.stdout);
      try {
        // V8 lists an object's keys several times as fast as its entries.
        for (const name of Object.keys(dimensions)) metrics.addDimension(name, dimensions[name] as string);
        for (const name of Object.keys(values)) {
          metrics.addMetric(
            name,
            name.endsWith('_ms') ? MetricUnit.Milliseconds : MetricUnit.Count,
            values[name] as number,
          );
        }
      } finally {
        metrics.publishStoredMetrics();
      }
    },
  };
}
