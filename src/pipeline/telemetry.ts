import type { Telemetry, Tracer } from '../core/ports.js';

const consoleTelemetry: Telemetry = {
  log: (level, message, fields) => console[level](JSON.stringify({ level: level.toUpperCase(), message, ...fields })),
  measure: () => undefined,
  span: (_name, work) => work(() => undefined),
};

function report(error: unknown): void {
  consoleTelemetry.log('error', 'telemetry failed', { error: String(error) });
}

function attempt(record: () => void): void {
  try {
    record();
  } catch (error) {
    report(error);
  }
}

/** Runs the work exactly once and gives its result, whatever the tracer does before, during or after it. */
function safeSpan(tracer: Tracer): Tracer['span'] {
  return async (name, work, parent) => {
    let working: ReturnType<typeof work> | undefined;
    const start: typeof work = (annotate) => (working ??= work((...notes) => attempt(() => annotate(...notes))));
    try {
      await tracer.span(name, start, parent);
    } catch (error) {
      report(error);
    }
    return start(() => undefined);
  };
}

/** The host's telemetry, or the console. A line, a metric or a span that fails never costs a caller their answer. */
export function safeTelemetry(telemetry: Telemetry = consoleTelemetry): Telemetry {
  return {
    log: (level, message, fields) => attempt(() => telemetry.log(level, message, fields)),
    measure: (values, dimensions) => attempt(() => telemetry.measure(values, dimensions)),
    span: safeSpan(telemetry),
  };
}
