import type { Feature } from '../../feature.js';

/** An app's `policy`, which narrows `access` by what is true now. */
export const policy: Feature = (app) => {
  const { policy: decide } = app;
  if (decide === undefined) return undefined;
  return { rule: async (invocation) => (await import('./rule.js')).policyRule(invocation, decide) };
};
