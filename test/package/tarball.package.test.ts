import { testNewProject } from './new-project.js';
import { tarball } from './shell.js';

// Without --from, the project gets Gatehouse from where the command came from.
testNewProject(
  async () => tarball,
  () => [],
);
