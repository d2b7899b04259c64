import type { AuditOutcome } from '../core/audit.js';
import { isProblem } from '../core/problem.js';
import { own } from '../json/values.js';
import type { Attempt, Facts } from '../pipeline/trail.js';
import type { Request, Responder, Response } from '../wire/json-rpc.js';
import { verdictOfError, verdictOfStatus } from './verdict.js';

/** An attempt, as the code that ends it sees it. */
export interface OpenAttempt extends Attempt {
  facts(): Facts;
  /** Makes its record. `otherwise` is how it ended, if its facts do not say. */
  end(otherwise: AuditOutcome): void;
}

/** Stands for the method of a client's response to a question, which has none. */
const answer = 'answer';

/** The methods that change something without calling a definition. */
const activities: Readonly<Record<string, Facts['activity']>> = {
  [answer]: 'update',
  'logging/setLevel': 'update',
  'tasks/update': 'update',
  'tasks/cancel': 'delete',
  'rpc.tasks.cancel': 'delete',
  'notifications/cancelled': 'delete',
};

/** The messages that are answered 202 even when they are about no run. */
const quietMethods = [answer, 'notifications/cancelled'];

const methodOf = (message: Request | Response): string => ('method' in message ? message.method : answer);

/** A responder that opens an attempt for each message, and for each body or message that cannot be read. */
export function auditEachMessage(open: () => OpenAttempt, responderFor: (attempt: Attempt) => Responder): Responder {
  const outer = responderFor(open());
  let recorded: { readonly thrown: unknown } | undefined;
  return {
    ...outer,
    async answer(message, slot) {
      const attempt = open();
      const method = methodOf(message);
      attempt.note({ method, activity: own(activities, method) ?? 'read' });
      try {
        const response = await responderFor(attempt).answer(message, slot);
        const isLost = quietMethods.includes(method) && !attempt.facts().resource;
        attempt.end(isLost ? 'unknown' : verdictOfStatus(response.status));
        return response;
      } catch (thrown) {
        recorded = { thrown };
        if (isProblem(thrown)) attempt.note({ reason: thrown.slug });
        attempt.end(verdictOfError(thrown, attempt.facts().call !== undefined));
        throw thrown;
      }
    },
    explain(thrown) {
      if (!recorded || recorded.thrown !== thrown) open().end(verdictOfError(thrown, false));
      recorded = undefined;
      return outer.explain(thrown);
    },
  };
}
