import type { App } from '../../core/definitions/app.js';
import type { AuditRecord, AuditSink } from '../../core/audit.js';
import { throughJson } from '../../json/values.js';

/** The app, with each audit record copied to `trail`. The app's own sink is still called, and may refuse a record. */
export function keepingTrail(app: App, trail: AuditRecord[]): App {
  const { audit } = app;
  if (!audit) return app;
  const sink: AuditSink = async (records) => {
    const copies = throughJson(records) as AuditRecord[];
    if (audit !== true) await audit.sink(records);
    trail.push(...copies);
  };
  return { ...app, audit: { sink } };
}
