import { realpath } from 'node:fs/promises';
import { dirname, relative, sep } from 'node:path';
import { watch, type FSWatcher } from 'chokidar';
import { foldersUpFrom } from '../bundle/packages/installed.js';
import { projectFolderOf } from '../bundle/packages/project.js';

/** What to watch, and what to do when it changes. */
export interface WatchOptions {
  readonly entry: string;
  /** The source files of the build that is being served. */
  readonly inputs: readonly string[];
  /** Gives the new build's source files, or undefined if it failed. */
  readonly rebuild: () => Promise<readonly string[] | undefined>;
  readonly onError: (error: unknown) => void;
}

const settleMs = 100;
const generated = /^(node_modules|dist|cdk\.out|coverage|\.[^.].*)$/;

const sourceName = /\.([cm]?[jt]sx?|json|html?|css|md)$/;

const isGenerated = (path: string, root: string): boolean =>
  relative(root, path)
    .split(sep)
    .some((name) => generated.test(name));

/** Whether a change can mend a build. One to any file at all cannot count: `dev`'s output may be going to that file. */
const mayMend = (event: string, path: string): boolean => event !== 'change' || sourceName.test(path);

const authored = (files: readonly string[]): string[] =>
  files.filter((file) => !file.split(sep).includes('node_modules'));

/** Rebuilds on change, one build at a time. */
export async function watchSources(options: WatchOptions): Promise<{ close(): Promise<void> }> {
  const entry = await realpath(options.entry);
  const root = dirname(entry);
  const project = projectFolderOf(entry);
  let sources = new Set(authored(options.inputs));
  // A failed build names no inputs, and its fix may be anywhere in the project, such as in a new skill or view.
  let whileBroken: FSWatcher | undefined;
  let building = false;
  let builds = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;

  const inGeneratedFolder = (path: string): boolean => isGenerated(path, root);
  const holdsSource = (path: string): boolean => [...sources].some((file) => `${file}${sep}`.startsWith(path + sep));
  // A source can be a folder of assets, in which a new file counts too.
  const isSource = (path: string): boolean => foldersUpFrom(path).some((each) => sources.has(each));
  const watcher = watch([root, ...sources], {
    ignoreInitial: true,
    ignored: (path) => inGeneratedFolder(path) && !holdsSource(path) && !isSource(path),
  });

  function rebuildSoon(): void {
    clearTimeout(timer);
    timer = setTimeout(() => void (builds = builds.then(rebuild)), settleMs);
  }

  function watchProject(): FSWatcher {
    return watch(project, { ignoreInitial: true, ignored: (path) => isGenerated(path, project) })
      .on('error', options.onError)
      .on('all', (event, path) => {
        if (mayMend(event, path)) rebuildSoon();
      });
  }

  async function rebuild(): Promise<void> {
    if (watcher.closed) return;
    building = true;
    const inputs = await options.rebuild();
    building = false;
    if (!inputs) {
      whileBroken ??= watchProject();
      return;
    }
    await whileBroken?.close();
    whileBroken = undefined;
    sources = new Set(authored(inputs));
    watcher.add([...sources].filter((file) => !file.startsWith(root + sep) || inGeneratedFolder(file)));
  }

  watcher.on('error', options.onError).on('all', (_event, path) => {
    // After a failed build, or during a build, other files count too: the fix may be in one that no build has read yet.
    if (isSource(path) || ((whileBroken !== undefined || building) && sourceName.test(path))) rebuildSoon();
  });
  await new Promise<void>((resolve) => watcher.once('ready', resolve));

  return {
    async close() {
      clearTimeout(timer);
      await watcher.close();
      await builds;
      // The watcher is closed twice, as a build that was under way reopens it by adding its source files.
      await Promise.all([watcher.close(), whileBroken?.close()]);
      clearTimeout(timer);
    },
  };
}
