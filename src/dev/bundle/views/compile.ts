import { resolve } from 'node:path';
import type { Catalog } from '../../../catalog/catalog.js';
import type { ViewDefinition } from '../../../core/definitions/view.js';
import { hostFits } from '../../../core/urls.js';
import { digest } from '../../../json/identifiers.js';
import { escapedSize } from '../../../json/size.js';
import { objectOf } from '../../../json/values.js';
import { viewUri, type ViewContents } from '../../../features/views/built-view.js';
import { checkedViews } from '../../../features/views/settings.js';
import { singlePage } from './single-page.js';

/** A view, built. */
export interface CompiledView {
  readonly name: string;
  readonly uri: string;
  readonly contents: ViewContents;
  /** The absolute path of every file that went into it. */
  readonly inputs: readonly string[];
  readonly warnings: readonly string[];
}

/** What a response needs besides the view. */
const framingBytes = 4096;

function metaOf({ csp, permissions, prefersBorder, domain, _meta }: ViewDefinition): object {
  const asked = permissions && Object.fromEntries(permissions.map((name) => [name, {}]));
  const settings = Object.entries({ csp, permissions: asked, prefersBorder, domain });
  const ui = Object.fromEntries(settings.filter(([, value]) => value !== undefined));
  return { ..._meta, ui: { ...objectOf(_meta?.ui), ...ui } };
}

function allows(origin: string, { hostname }: URL): boolean {
  const host = origin.toLowerCase().replace(/^\w+:\/\/|(:[\d*]+)?\/?$/g, '');
  return hostFits(host, hostname);
}

async function compileView(view: ViewDefinition, folder: string, responseBytes: number): Promise<CompiledView> {
  const { name, file, csp } = view;
  const { html, inputs, remote } = await singlePage(resolve(folder, file));
  const contents = { text: html, _meta: metaOf(view) };
  const bytes = escapedSize(JSON.stringify(contents)) + framingBytes;
  if (bytes > responseBytes) {
    throw new Error(
      `it needs a response of ${bytes} bytes, and limits.responseBytes is ${responseBytes}. Load its large files from an origin in csp.resourceDomains.`,
    );
  }
  const blocked = remote.filter((url) => !csp?.resourceDomains?.some((origin) => allows(origin, url)));
  const warnings = blocked.map(
    ({ href, origin }) =>
      `The view "${name}" loads ${href}, which a host blocks. Add ${origin} to csp.resourceDomains.`,
  );
  return { name, uri: viewUri(name, digest(contents).slice(0, 16)), contents, inputs, warnings };
}

/** Checks and builds an app's views, whose files are named from `folder`. An error's message is fit to print. */
export async function compileViews(catalog: Catalog, folder: string): Promise<CompiledView[]> {
  return Promise.all(
    checkedViews(catalog.operations).map((view) =>
      compileView(view, folder, catalog.limits.responseBytes).catch((error: unknown) => {
        throw new Error(`The view "${view.name}": ${(error as Error).message}`, { cause: error });
      }),
    ),
  );
}
