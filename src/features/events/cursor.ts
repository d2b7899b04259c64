import type { Position } from './log.js';

/** A position as a client holds it. */
export interface Cursor extends Position {
  /** Set if events were lost before it and the client may not know. Whoever starts from here is told of a gap. */
  readonly isAfterGap?: boolean;
}

/** A cursor's text. It names no log and grants nothing: the caller's token decides what is read. */
export function cursorOf({ epoch, sequence, isAfterGap }: Cursor): string {
  return Buffer.from(`1.${epoch}.${sequence}${isAfterGap ? '.gap' : ''}`).toString('base64url');
}

/** The cursor in a text, or undefined if the text is none. */
export function positionIn(text: string): Cursor | undefined {
  const decoded = Buffer.from(text, 'base64url').toString();
  const [, epoch, sequence, mark] = /^1\.([0-9a-f]{12}|)\.(\d{1,15})(\.gap)?$/.exec(decoded) ?? [];
  return epoch === undefined ? undefined : { epoch, sequence: Number(sequence), isAfterGap: mark !== undefined };
}
