import { post } from '../outbox.js';
import type { Run } from '../run.js';
import type { Posed } from './question.js';

/** The run without these questions, which have lost a race. A client that polls is told to close them. */
export function withoutQuestions(run: Run, keys: readonly string[]): Run {
  const lost = run.questions.filter(({ key }) => keys.includes(key));
  const shown = lost.filter(({ opened }) => !opened);
  return {
    ...run,
    questions: run.questions.filter((question) => !lost.includes(question)),
    approvals: run.approvals?.map((one) =>
      lost.some(({ key }) => key === one.key) ? { ...one, withdrawn: true } : one,
    ),
    outbox: post(run.outbox, ...shown.map(({ key, sequence }) => ({ kind: 'withdrawn', key, sequence }) as const)),
  };
}

/** The run, noting the races that a round has left its open questions in. An answer that came meanwhile is newer. */
export function withRaces(run: Run, posed: readonly Posed[]): Run {
  if (run.arrived) return run;
  const questions = run.questions.map((open) => ({
    ...open,
    race: (posed.find(({ key }) => key === open.key) ?? open).race,
  }));
  return { ...run, questions };
}
