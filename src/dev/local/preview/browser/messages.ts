// What the preview page and the local service say to each other. Both import this file, so it uses neither's globals.

/** The build that is being served. */
export interface PreviewState {
  /** Changes with each rebuild. */
  readonly build: string;
  readonly title: string;
  readonly roles: readonly string[];
  readonly scopes: readonly string[];
  readonly hasTenants: boolean;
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

/** How far a request has come. */
export type PreviewReply =
  { readonly result: unknown } | { readonly error: string } | { readonly question: PreviewQuestion };
