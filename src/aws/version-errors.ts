import type { MetricName } from '../core/metrics.js';
import type { Flushable, Telemetry } from '../core/ports.js';
import { objectOf } from '../json/values.js';

/** Whether a log line tells of a connection that failed or is not set up, or of an outage of AWS or the issuer. */
function blamesAnother({ problem, error }: Readonly<Record<string, unknown>>, message: string): boolean {
  return message === 'connection not set up' || problem === 'connection-failed' || objectOf(error).outage === true;
}

/**
 * Counts a version's own faults under its name, such as `name:7`. A canary's alarm reads that count, so that the errors
 * of the version being replaced do not stop its replacement.
 *
 * Another system's fault can end a call in many ways: a problem, the handler's own exception, the deadline. So errors
 * are held until the invocation ends, and dropped if it met such a fault. An instance has one invocation at a time.
 */
export function countingVersionErrors(
  telemetry: Telemetry & Flushable,
  functionVersion: string,
): Pick<Telemetry, 'measure' | 'log'> & Flushable {
  let errors = 0;
  let isExcused = false;
  function count(value: number): void {
    if (value === 0) return;
    telemetry.measure(
      { ['mcp.version.errors.count' satisfies MetricName]: value },
      { function_version: functionVersion },
    );
  }
  return {
    measure(values, dimensions) {
      telemetry.measure(values, dimensions);
      errors += values['mcp.internal.errors.count' satisfies MetricName] ?? 0;
      isExcused ||= dimensions?.connection !== undefined && dimensions.success === 'false';
    },
    log(level, message, fields) {
      telemetry.log(level, message, fields);
      isExcused ||= blamesAnother(fields, message);
      // A replay mismatch is no internal error, but a version that cannot resume the runs in flight must be rolled back.
      if (fields.problem === 'replay-mismatch') count(1);
    },
    flush() {
      if (!isExcused) count(errors);
      [errors, isExcused] = [0, false];
      return telemetry.flush();
    },
  };
}
