import { defineProblem } from '../../core/problem.js';

/** The problems that a connection raises. None is a 401, which would send the caller to sign in again for nothing. */
export const connectionProblems = {
  failed: defineProblem({
    slug: 'connection-failed',
    kind: 'internal',
    title: 'Another system did not answer',
    recovery: 'Try again later. If the request changes something, first check whether it took effect.',
  }),
  notSetUp: defineProblem({
    slug: 'connection-not-set-up',
    kind: 'internal',
    title: 'Connection not set up',
    recovery: 'Tell whoever runs this service.',
  }),
  tooLarge: defineProblem({
    slug: 'connection-answer-too-large',
    kind: 'internal',
    title: "Another system's answer is too large",
    recovery: 'Ask for less, with a filter or a smaller page.',
  }),
  outOfBounds: defineProblem({
    slug: 'connection-address-refused',
    kind: 'validation',
    title: 'Address refused',
    recovery: 'Send an identifier, not a path or a URL.',
  }),
  refused: defineProblem({
    slug: 'connection-refused',
    kind: 'forbidden',
    title: 'Another system refuses this caller',
    recovery: 'Ask an administrator for access to that system.',
  }),
  consentRequired: defineProblem({
    slug: 'consent-required',
    kind: 'forbidden',
    title: 'Account not connected',
    recovery: 'Give the user the link. Call again once they have connected.',
  }),
} as const;
