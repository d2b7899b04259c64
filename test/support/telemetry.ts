import type { Telemetry } from 'gatehouse-mcp';

export const silent: Telemetry = { span: (_name, work) => work(() => undefined), log() {}, measure() {} };

/** Telemetry that keeps each line of the log and each measurement. */
export function recording() {
  const logs: Record<string, any>[] = [];
  const metrics: Record<string, any>[] = [];
  const telemetry: Telemetry = {
    ...silent,
    log: (level, message, fields) => logs.push({ ...fields, level, message }),
    measure: (values, dimensions) => metrics.push({ ...values, ...dimensions }),
  };
  return { telemetry, logs, metrics };
}
