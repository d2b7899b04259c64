import { paths } from '../../catalog/catalog.js';
import { digest } from '../../json/identifiers.js';
import { audit } from '../../pipeline/trail.js';
import { completeQuestion, readQuestion } from '../../runs/questions/page-question.js';
import type { HttpResponse } from '../../wire/http.js';
import type { Page, Visit } from '../flow.js';
import { noticePage, notices, type Posted } from '../notices.js';
import { choicesIn, contentOf, fieldsOf, textsIn } from './fields.js';
import { formPage, type Refusal } from './form.js';
import { outcomeNotice } from './outcome.js';
import { brokenRules } from './rules.js';

/** What a post tells the page that follows it. */
interface Feedback extends Posted {
  readonly refused?: Refusal;
}

/** Longer than any ticket that we make, and short enough for the issuer's `state`. */
const maxTicketLength = 128;

/** Of a ticket, the record holds only the run's id. */
function auditVisit(visit: Visit, ticket: string, isOwn: boolean): void {
  audit(visit, isOwn ? { resource: { type: 'run', uid: ticket.split('.')[1] ?? '' } } : { verdict: 'denied' });
}

async function show(ticket: string, visit: Visit, feedback: Feedback | undefined): Promise<HttpResponse> {
  const { runtime, visitor, signal, service, path } = visit;
  // A visitor who comes to see whether their answer arrived may have given one that no worker was told of.
  const state = await readQuestion(runtime, ticket, visitor, signal, { callsWorker: !feedback });
  auditVisit(visit, ticket, state !== undefined);
  if (!state) return noticePage(service, notices.notYours(path, visitor));
  const isLate = feedback?.unused === true && !feedback.refused;
  if ('call' in state) return noticePage(service, outcomeNotice(service, state, isLate));
  return formPage(visit, state, feedback?.refused);
}

async function submit(ticket: string, visit: Visit, form: URLSearchParams): Promise<Feedback> {
  const { runtime, visitor, signal } = visit;
  const state = await readQuestion(runtime, ticket, visitor, signal);
  const open = state && 'page' in state ? state : undefined;
  const fields = fieldsOf(open?.page.fields ?? {}, open?.forSecrets ?? true);
  const content = contentOf(fields, form);
  const answer = form.has('decline') ? ({ action: 'decline' } as const) : ({ action: 'accept', content } as const);
  // The form's random `nonce` is stored nowhere, so this digest cannot be used to guess the answer.
  const submission = form.get('nonce') ? digest([...form]) : undefined;
  const result = await completeQuestion(runtime, ticket, visitor, answer, signal, submission);
  audit(visit, {
    activity: 'update',
    verdict: result === 'done' ? 'done' : result === 'closed' ? 'failed' : 'invalid',
  });
  auditVisit(visit, ticket, state !== undefined);
  if (typeof result === 'string') return { unused: result === 'closed' };
  const general = result.find(({ pointer }) => pointer === '')?.detail;
  const broken = result.some(({ pointer }) => pointer !== '')
    ? await brokenRules(open?.schema ?? {}, fields, content)
    : {};
  // On a page for secrets, a value that does not fit its field may be a secret that was pasted in the wrong place.
  const texts = textsIn(fields, form, open?.forSecrets === false ? [] : Object.keys(broken));
  return { unused: true, refused: { broken, general, choices: choicesIn(fields, form), texts } };
}

/** The page behind a question's link. */
export function questionPage(given: string): Page<Feedback> {
  // No real ticket has any other character, and dots alone would name another path.
  const ticket = /^\w[\w.-]*$/.test(given) && given.length <= maxTicketLength ? given : 'unknown';
  return {
    path: `${paths.page}/${ticket}`,
    show: (visit, feedback) => show(ticket, visit, feedback),
    submit: (visit, form) => submit(ticket, visit, form),
  };
}
