import { SourceMap, type SourceMapPayload } from 'node:module';
import { relative, resolve } from 'node:path';
import { singlePage, type SinglePage } from '../../bundle/views/single-page.js';
import type { Position } from './browser/messages.js';

async function sourceOf({ html, scripts }: SinglePage, [line, column]: Position): Promise<string | undefined> {
  const offset = [...html.split('\n').slice(0, line - 1), ''].join('\n').length + column - 1;
  for (const { script, sourceMap } of scripts) {
    const start = html.indexOf(script);
    if (start < 0 || offset < start || offset >= start + script.length) continue;
    const before = html.slice(start, offset).split('\n');
    const map = new SourceMap(JSON.parse(await sourceMap()) as SourceMapPayload);
    const entry = map.findEntry(before.length - 1, before.at(-1)?.length ?? 0);
    if (!('originalSource' in entry)) return undefined;
    // A map names its sources from esbuild's `outdir`.
    const file = relative('.', resolve('out', decodeURIComponent(entry.originalSource)));
    return `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`;
  }
  return undefined;
}

/**
 * The source file, line and column of the first frame of a stack that is a view's own code. Views are built without
 * source maps, so the page among the build's `inputs` that gives this `html` is built again.
 */
export async function placeOf(
  inputs: readonly string[],
  html: string,
  stack: readonly Position[],
): Promise<string | undefined> {
  for (const file of inputs.filter((input) => /\.html?$/i.test(input))) {
    const page = await singlePage(file).catch(() => undefined);
    if (page?.html !== html) continue;
    for (const position of stack) {
      const place = await sourceOf(page, position);
      if (place !== undefined && !place.includes('node_modules')) return place;
    }
  }
  return undefined;
}
