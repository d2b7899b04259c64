import { defineProblem } from '../../core/problem.js';

/** The problems of subscriptions. docs/events.md lists them. */
export const subscriptionProblems = {
  tooMany: defineProblem({
    slug: 'too-many-subscriptions',
    kind: 'business-rule',
    title: 'Too many subscriptions',
    recovery: 'End a subscription, or let one expire.',
  }),
  callbackFailed: defineProblem({
    slug: 'callback-failed',
    kind: 'business-rule',
    title: 'Callback failed',
    recovery: 'Check that the callback is reachable and echoes the challenge, then subscribe again.',
  }),
} as const;
