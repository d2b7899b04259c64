import { existsSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { installed } from './install.js';
import type { Product, Setting } from './products/product.js';

/** A fresh home folder with one product's settings. */
export interface Home {
  readonly folder: string;
  readonly program: string;
  /** For starting a process there. It inherits no variable. */
  readonly options: { readonly cwd: string; readonly env: Record<string, string> };
  /** The addresses that the product has opened in the user's browser. */
  opened(): string[];
}

export function createHome(product: Product, server: Omit<Setting, 'project'>): Home {
  const folder = mkdtempSync(join(tmpdir(), 'home-'));
  const [project, bin, opened] = [join(folder, 'project'), join(folder, 'bin'), join(folder, 'opened')];
  const setting = { ...server, project };
  const files = { ...product.files(setting), 'bin/xdg-open': `#!/bin/sh\necho "$1" >> '${opened}'\n` };
  for (const [name, content] of Object.entries<object | string>(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o700 });
  }
  mkdirSync(project);
  symlinkSync(process.execPath, join(bin, 'node'));
  const env = {
    HOME: folder,
    TMPDIR: folder,
    PATH: `${bin}:/usr/bin:/bin`,
    LANG: 'C.UTF-8',
    BROWSER: join(bin, 'xdg-open'),
    // Without a display, some products do not try to open a browser.
    DISPLAY: 'none',
    ...product.environment(setting),
  };
  return {
    folder,
    program: installed(product.program),
    options: { cwd: project, env },
    opened: () => (existsSync(opened) ? readFileSync(opened, 'utf8').trim().split('\n') : []),
  };
}
