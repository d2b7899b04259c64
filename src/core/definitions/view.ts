/** The origins that a view may reach, such as `https://*.example.com`. Without any, the host blocks the network. */
export interface ViewCsp {
  /** For `fetch` and WebSockets. */
  readonly connectDomains?: readonly string[];
  /** For scripts, styles, images, fonts and media. */
  readonly resourceDomains?: readonly string[];
  readonly frameDomains?: readonly string[];
  readonly baseUriDomains?: readonly string[];
}

/** What `defineView` takes. */
export interface ViewDefinition {
  /** Unique in the app. It is part of the view's `ui://` address. */
  readonly name: string;
  /** An HTML file, from the project's folder. The scripts, styles and images that it names are built into it. */
  readonly file: string;
  readonly csp?: ViewCsp;
  /** What it asks the browser for. A host may refuse. */
  readonly permissions?: readonly ('camera' | 'microphone' | 'geolocation' | 'clipboardWrite')[];
  /** Whether the host should draw a border and a background. */
  readonly prefersBorder?: boolean;
  /** An origin of its own, in the form that the host asks for. */
  readonly domain?: string;
  /** Sent with the view, for what only one host reads. */
  readonly _meta?: Readonly<Record<string, unknown>>;
}

/** A view, ready for an operation's `view`. */
export interface View {
  readonly kind: 'view';
  /** @internal */
  readonly definition: ViewDefinition;
}

/** Defines a page that a client with MCP Apps shows in the chat, beside a tool's result. */
export function defineView(definition: ViewDefinition): View {
  return { kind: 'view', definition };
}
