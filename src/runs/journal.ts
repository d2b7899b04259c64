import type { Limits } from '../core/limits.js';
import type { ProblemRecord } from '../core/problem.js';
import { faults } from '../core/problems.js';
import { inlineLength, readChunks, writeChunks, type ChunkSet, type Shelf } from '../pipeline/chunks.js';
import type { Reply } from './question.js';

/** How a step ended. */
export type StepRecord =
  | { readonly value?: unknown }
  | { readonly problem: ProblemRecord; readonly thrown: boolean }
  | { readonly error: { readonly name: string; readonly message: string } };

/** One step's result, or one question's answer. */
export interface JournalEntry {
  readonly key: string;
  readonly step?: StepRecord;
  readonly answer?: { readonly fingerprint: string; readonly reply: Reply };
}

/** A run's journal. Older entries are in segments that never change, so that a write costs the same however long it is. */
export interface Journal {
  readonly tail: readonly JournalEntry[];
  /** The newest segment, which names the one before it. */
  readonly segment?: ChunkSet;
  readonly bytes: number;
}

type Segment = Omit<Journal, 'bytes'>;

const kind = 'journal';

/** The journal with these entries added. Throws the problem if that makes it too large. */
export async function append(
  shelf: Shelf,
  journal: Journal,
  entries: readonly JournalEntry[],
  { runBytes }: Limits,
): Promise<Journal> {
  const bytes = journal.bytes + Buffer.byteLength(JSON.stringify(entries));
  if (bytes > runBytes)
    throw faults.runLimit(`The steps and answers of this run exceed ${runBytes} bytes (limits.runBytes).`);
  const grown: Segment = { tail: [...journal.tail, ...entries], segment: journal.segment };
  const text = JSON.stringify(grown);
  return text.length <= inlineLength
    ? { ...grown, bytes }
    : { tail: [], segment: await writeChunks(shelf, kind, text), bytes };
}

/** Every entry of a journal. Segments that a writer without the lease left behind are linked from nowhere. */
export async function entriesOf(shelf: Shelf, journal: Journal): Promise<JournalEntry[]> {
  if (!journal.segment) return [...journal.tail];
  const read = await readChunks(shelf, `${kind}#`);
  const tails: Segment['tail'][] = [];
  for (let part: Segment | undefined = journal; part; part = part.segment && (read(part.segment) as Segment))
    tails.push(part.tail);
  return tails.reverse().flat();
}
