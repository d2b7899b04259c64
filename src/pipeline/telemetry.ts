import type { Telemetry } from '../core/ports.js';

const consoleTelemetry: Telemetry = {
  log: (level, message, fields) => console[level](JSON.stringify({ level: level.toUpperCase(), message, ...fields })),
  measure: () => undefined,
  span: (_name, work) => work(() => undefined),
};

function attempt(record: () => void): void {
  try {
    record();
  } catch (error) {
    consoleTelemetry.log('error', 'telemetry failed', { error: String(error) });
  }
}

/** The host's telemetry, or the console. A line or a metric that cannot be recorded never costs a caller their answer. */
export function harmless(telemetry: Telemetry = consoleTelemetry): Telemetry {
  return {
    log: (level, message, fields) => attempt(() => telemetry.log(level, message, fields)),
    measure: (values, dimensions) => attempt(() => telemetry.measure(values, dimensions)),
    span: (name, work) => telemetry.span(name, work),
  };
}
