/** How an attempt ended. `started` marks the record that is written before an operation runs. */
export type AuditOutcome =
  | 'started'
  | 'waiting'
  | 'done'
  | 'repeated'
  | 'cancelled'
  | 'failed'
  | 'denied'
  | 'invalid'
  | 'unknown'
  | 'rate-limited';

/** One record of the audit trail: an API Activity event of OCSF 1.8.0. docs/telemetry.md describes each member. */
export interface AuditRecord {
  readonly class_uid: 6003;
  readonly category_uid: 6;
  readonly type_uid: number;
  readonly activity_id: number;
  readonly severity_id: number;
  readonly status_id: number;
  readonly status_code: AuditOutcome;
  /** The problem's slug, or why a request was turned away. */
  readonly status_detail?: string;
  /** Epoch milliseconds. */
  readonly time: number;
  readonly metadata: {
    readonly version: string;
    readonly product: { readonly name: string; readonly version: string };
    /** This record's own id. */
    readonly uid: string;
    readonly correlation_uid: string;
    readonly tenant_uid?: string;
  };
  readonly actor: {
    readonly user: { readonly uid?: string; readonly name?: string };
    readonly app_uid?: string;
    readonly idp?: { readonly uid: string };
  };
  /** The records of one call share `request.uid`. */
  readonly api: { readonly operation: string; readonly request: { readonly uid: string } };
  readonly src_endpoint: { readonly ip?: string; readonly name?: string };
  readonly resources?: readonly { readonly type: string; readonly uid: string; readonly name?: string }[];
  readonly unmapped: {
    readonly surface?: string;
    readonly method?: string;
    /** The parts of the input that the definition's `audit` names, by JSON Pointer. */
    readonly input?: Readonly<Record<string, unknown>>;
    readonly [detail: string]: unknown;
  };
}

/** Stores records. It resolves once they are safe, and rejects if they are not. */
export type AuditSink = (records: readonly AuditRecord[]) => Promise<void>;
