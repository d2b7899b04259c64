import type { Feature } from '../../feature.js';

/** An app's `policy`, which narrows `access` by what is true now. */
export const policy: Feature = (app) => {
  const { policy: decide } = app;
  if (decide === undefined) return undefined;
  if (typeof decide !== 'function')
    throw new Error('policy is not a function. Write policy: async (caller) => (target) => true.');
  return { rule: async (invocation) => (await import('./rule.js')).policyRule(invocation, decide) };
};
