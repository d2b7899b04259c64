import Sequencer from '@jest/test-sequencer';

const waits = ({ path }) => Number(/e2e\/(late-approval|tasks-restart)\./.test(path));

/** Starts the files that wait for a minute first. On a fresh machine jest goes by size, and would leave them to run alone. */
export default class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => waits(b) - waits(a));
  }
}
