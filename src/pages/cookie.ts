import { digest } from '../json/identifiers.js';
import type { RoutedRequest } from '../wire/http.js';
import type { Sealer } from './sealer.js';

/** The secrets of a sign-in that is under way. */
export interface Attempt {
  readonly nonce: string;
  readonly verifier: string;
}

/** A visitor who has signed in. One session serves all the pages in a browser. */
export interface Session {
  readonly issuer: string;
  readonly subject: string;
  /** Set if the visitor's token names one. */
  readonly tenant?: string;
  /** What the visitor knows their account as. It is only for showing. */
  readonly name: string;
  readonly signedInAt: number;
  /** When the visitor's access token expires. Absent if the page asked for none. */
  readonly tokenExpiresAt?: number;
  /** Names the session's item in the table, without which the cookie is worth nothing. */
  readonly claimsId?: string;
}

/** What was typed in a form whose session had ended. The form's token says whose it is, and for which page. */
interface Draft {
  readonly csrf: string;
  readonly text: string;
}

/** The cookies of one request. A method that returns a string returns the value of a `set-cookie` header. */
export interface Cookies {
  session(): Promise<Session | undefined>;
  setSession(session: Session): Promise<string>;
  /** Puts a mark in the session's place, which stays until the next sign-in. */
  setSignedOut(): string;
  isSignedOut(): boolean;
  draft(): Promise<Draft | undefined>;
  /** Undefined if the text is too long for a cookie. */
  setDraft(draft: Draft): Promise<string | undefined>;
  /** The sign-in that this browser began with this `state`. Each has a cookie of its own, so that tabs do not collide. */
  attempt(state: string): Promise<Attempt | undefined>;
  setAttempt(state: string, attempt: Attempt): Promise<string>;
  /** Clears the oldest sign-in's cookie, if the browser has no room for another. */
  makeRoom(): string | undefined;
}

/** How long a sign-in may take, and how long a session lasts. */
export const lifetimeSeconds = { attempt: 15 * 60, session: 30 * 60 } as const;

/** When a session ends. It does not outlast the access token that it stands for. */
export function endOf({ signedInAt, tokenExpiresAt = Infinity }: Session): number {
  return Math.min(signedInAt + lifetimeSeconds.session * 1000, tokenExpiresAt);
}

/** The most sign-ins under way in one browser. Each has a cookie, and the gateway refuses over 10 kB of headers. */
const maxAttempts = 5;

/** The mark of a browser that has signed out, and the longest that browsers keep a cookie. */
const signedOut = { value: 'signed-out', seconds: 400 * 86_400 } as const;

/** The most characters of a draft and its token. As UTF-16, those of any script fit a cookie's 4 kB when sealed. */
const maxDraftLength = 1050;

const slotOf = (state: string): string => digest(state).slice(0, 16);

/** Reads and writes the pages' cookies. */
export function cookiesOf({ headers }: Pick<RoutedRequest, 'headers'>, origin: string, sealer: Sealer): Cookies {
  // The `__Host-` prefix keeps a sibling domain from planting a cookie. Browsers take it only over HTTPS.
  const secure = origin.startsWith('https:');
  const nameOf = (slot: string): string => `${secure ? '__Host-' : ''}gatehouse-${slot}`;
  // SameSite is Lax, not Strict, because the way back from the issuer is a cross-site navigation.
  const header = (slot: string, value: string, seconds: number): string =>
    `${nameOf(slot)}=${value}; Max-Age=${seconds}; Path=/; HttpOnly; SameSite=Lax${secure ? '; Secure' : ''}`;
  const pairs = (headers.get('cookie') ?? '').split(/[;,] */);
  const read = <T>(slot: string): Promise<T | undefined> => {
    const start = `${nameOf(slot)}=`;
    return sealer.open<T>(`cookie ${slot}`, pairs.find((pair) => pair.startsWith(start))?.slice(start.length));
  };
  const write = async (slot: string, content: object, seconds: number): Promise<string> =>
    header(slot, await sealer.seal(`cookie ${slot}`, content, seconds), seconds);
  return {
    session: () => read('session'),
    setSession: (session) => write('session', session, Math.ceil((endOf(session) - Date.now()) / 1000)),
    setSignedOut: () => header('session', signedOut.value, signedOut.seconds),
    isSignedOut: () => pairs.includes(`${nameOf('session')}=${signedOut.value}`),
    async draft() {
      const draft = await read<Draft>('draft');
      return draft && { csrf: draft.csrf, text: Buffer.from(draft.text, 'base64').toString('utf16le') };
    },
    async setDraft({ csrf, text }) {
      if (csrf.length + text.length > maxDraftLength) return undefined;
      return write('draft', { csrf, text: Buffer.from(text, 'utf16le').toString('base64') }, lifetimeSeconds.session);
    },
    attempt: (state) => read(slotOf(state)),
    setAttempt: (state, attempt) => write(slotOf(state), attempt, lifetimeSeconds.attempt),
    makeRoom() {
      const attemptName = new RegExp(`^${nameOf('([0-9a-f]{16})')}=`);
      // A browser lists its oldest cookie first.
      const [oldest, ...others] = pairs.flatMap((pair) => attemptName.exec(pair)?.[1] ?? []);
      return oldest !== undefined && others.length + 1 >= maxAttempts ? header(oldest, '', 0) : undefined;
    },
  };
}
