// What a run keeps beside its input, so that a later version of its operation can make the input again.
import { digest } from '../../json/identifiers.js';
import { objectOf } from '../../json/values.js';
import type { Call } from '../../pipeline/call.js';
import type { Validation } from '../../pipeline/input/validate.js';
import { withoutAnnotations } from '../../schema/reading/annotations.js';
import { cached } from '../../core/cache.js';
import { keepValue, type ChunkGroup, type Kept } from '../../storage/chunks.js';
import { declaredIn } from './declared.js';

/** An input as its caller sent it. */
export interface Sent {
  /** Left out if it is the run's input, as validation changed nothing. */
  readonly json?: unknown;
  /** The paths of its members that the schema declared. */
  readonly declared: readonly string[];
}

/** What a run's input was made from, and by what. */
export interface InputSource {
  readonly sent: Kept<Sent>;
  /** Whether its surface mends a model's slips. */
  readonly mends: boolean;
  /** The digest of the schema that validated it last, and the app's version then. */
  readonly schema: string;
  readonly version: string;
  /** The digest of what that validation gave. It differs from the input's only if `check` changed the input. */
  readonly validDigest: string;
}

const digestOf = cached((schema: object) => digest(withoutAnnotations(objectOf(schema))));

/** Stands for what a schema accepts and fills in. A new description leaves it as it is. */
export function schemaDigestOf(schema: object = {}): string {
  return digestOf(schema);
}

/** The source of a run's input. It writes chunks if what was sent is large and differs from `input`. */
export async function keepSource(
  chunkGroup: ChunkGroup,
  { entry, invocation, repair }: Call,
  input: unknown,
  { sent, validDigest }: Validation,
): Promise<InputSource> {
  const json = digest(sent) === digest(input) ? undefined : sent;
  return {
    sent: await keepValue(chunkGroup, { json, declared: declaredIn(sent, entry.input ?? {}) }),
    mends: repair !== undefined,
    schema: schemaDigestOf(entry.input),
    version: invocation.runtime.catalog.app.version,
    validDigest,
  };
}
