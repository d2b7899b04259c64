// What the preview page and the local service say to each other. Both import this file, so it uses neither's globals.

/** The build that is being served. */
export interface PreviewState {
  /** Changes with each rebuild. */
  readonly build: string;
  readonly title: string;
  readonly roles: readonly string[];
  readonly scopes: readonly string[];
  readonly hasTenants: boolean;
  /** Why the latest rebuild failed, if it did. */
  readonly failure?: string;
}

/** Whom the page calls as. */
export interface PreviewCaller {
  readonly sub: string;
  readonly roles: readonly string[];
  readonly scopes: readonly string[];
  readonly tenant?: string;
}

/** What a call asks its client. */
export interface PreviewQuestion {
  /** Goes back with the answer. */
  readonly id: string;
  readonly method: string;
  readonly params: Readonly<Record<string, unknown>>;
}

/** A call that goes on by itself, and is polled by its `id`. */
export interface PreviewPending {
  readonly id: string;
  readonly progress: string;
  /** The page on which someone can let it go on. */
  readonly link?: { readonly href: string; readonly label: string };
}

/** How far a request has come. */
export type PreviewReply =
  | { readonly result: unknown }
  | { readonly error: string }
  | { readonly question: PreviewQuestion }
  | { readonly pending: PreviewPending };

/** A place in a built page, counted from 1. */
export type Position = readonly [line: number, column: number];

/** What a view threw. */
export interface ViewFault {
  readonly message: string;
  readonly stack: readonly Position[];
}
