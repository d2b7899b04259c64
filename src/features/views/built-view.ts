/** The one type of view that MCP Apps defines. */
export const viewMimeType = 'text/html;profile=mcp-app';

/** What `resources/read` gives of a view, but for its address and its type. */
export interface ViewContents {
  readonly text: string;
  readonly _meta: object;
}

/** A view's address, and a way to load the rest, which a list of tools does not need. */
export interface BuiltView {
  readonly uri: string;
  load(): Promise<ViewContents>;
}

/** An app's views, by name. */
export type BuiltViews = ReadonlyMap<string, BuiltView>;

/** A view's address. Hosts cache a view by its address, so that holds a digest of its contents. */
export const viewUri = (name: string, digest: string): string => `ui://view/${name}/${digest}.html`;

/** The name in an address that `viewUri` made. */
export const viewNameIn = (uri: string): string | undefined =>
  /^ui:\/\/view\/([\w-]+)\/[0-9a-f]+\.html$/.exec(uri)?.[1];
