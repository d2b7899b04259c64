import { timingSafeEqual } from 'node:crypto';
import { pageSchemaOf, type Answer, type Question } from '../../core/asks.js';
import type { FieldError } from '../../core/problem.js';
import { invalid } from '../../core/problems.js';
import { objectOf, throughJson, type JsonObject } from '../../json/values.js';
import type { CallerInvocation, Runtime } from '../../pipeline/runtime.js';
import { errorsIn } from '../../pipeline/input/validate.js';
import { readKept } from '../../storage/chunks.js';
import { seal } from '../../storage/seal.js';
import { accessRunFromPage, type Visitor } from '../access.js';
import { post } from '../outbox.js';
import { queueIfDue } from '../queue.js';
import { changeRun, openRuns, chunkGroupOf, type RunStore } from '../run-store.js';
import { hasLapsed, type PageReceipt, type Run } from '../run.js';
import { answered } from './answers.js';
import { declaredQuestion, linkTokenOf } from './link.js';
import { pageOutcomeOf, withReceipt, type PageOutcome } from './page-outcome.js';
import { connectionAskedBy, type OpenQuestion, type QuestionReply } from './question.js';

interface Found {
  readonly store: RunStore;
  readonly run: Run;
  readonly token: string;
  /** `open` and `question` are absent once the question has closed. */
  readonly open?: OpenQuestion;
  readonly question?: Question;
}

/** A question that its hosted page can still answer. */
export interface OpenPage {
  readonly page: Extract<Question, { page: unknown }>['page'];
  /** What the answer must pass. A form's `fields` also have the choices and defaults that it was asked with. */
  readonly schema: object;
  /** False for a form, which is here only because its client cannot show it. */
  readonly forSecrets: boolean;
  readonly message: string;
  readonly deadline: number;
  /** Whether the call goes on only if its client is still there. */
  readonly needsClient: boolean;
}

/** Sealed answers stay in the run's one item, which must not outgrow DynamoDB's 400 KB. */
const mostSealedText = 200_000;

async function find(
  runtime: Runtime,
  ticket: string,
  visitor: Visitor,
  signal: AbortSignal,
): Promise<Found | undefined> {
  const [, owner, id, token] = /^([0-9a-f]{32})\.([0-9a-f]{44})\.([0-9a-f]{32})$/.exec(ticket) ?? [];
  if (owner === undefined || id === undefined || token === undefined) return undefined;
  const store = await openRuns(runtime, owner, signal);
  const { run, refusal } = await accessRunFromPage(store, id, visitor);
  // The question is still open, so its visitor must not be told that it is closed or another's.
  if (refusal?.temporary || (refusal?.refusedBy === 'policy' && !('runtime' in visitor))) throw refusal.problem;
  if (!run) return undefined;
  if (hasLapsed(run)) return { store, run, token };
  const open = run.questions.find((one) => timingSafeEqual(Buffer.from(linkTokenOf(run, one)), Buffer.from(token)));
  return { store, run, token, open, question: open && declaredQuestion(runtime, run, open) };
}

/** Calls a worker for a question that has been answered, as the queue may have refused the message that went with that. */
async function passOnAgain(found: Found | undefined): Promise<void> {
  if (found && !found.open) await queueIfDue(found.store, found.run);
}

function isRepeat(run: Run, token: string, submission: string | undefined): boolean {
  return submission !== undefined && pageOutcomeOf(run, token).receipt?.submission === submission;
}

/** An answer from a page, ready to be stored. */
interface Checked extends Pick<PageReceipt, 'action' | 'submission'> {
  readonly reply: QuestionReply;
  readonly sealed?: Run['sealed'];
}

async function record(
  { store, run, token }: Found,
  open: OpenQuestion,
  { action, reply, sealed, submission }: Checked,
): Promise<'done' | 'closed'> {
  const { key } = open;
  const attempt = { wasOpen: false };
  const saved = await changeRun(store, run, async (latest) => {
    attempt.wasOpen = latest.questions.some((one) => one.key === key);
    if (!attempt.wasOpen) return undefined;
    // Only a client that was sent the link can be told that its page is complete.
    const outbox = open.token && !open.linked ? post(latest.outbox, { kind: 'page-completed', key }) : latest.outbox;
    const noted = withReceipt(latest, { token, action, at: Date.now(), submission });
    return answered(store, { ...noted, outbox, sealed: { ...latest.sealed, ...sealed } }, new Map([[open, reply]]));
  });
  if (saved) await queueIfDue(store, saved);
  if (saved && (!attempt.wasOpen || saved.end) && isRepeat(saved, token, submission)) return 'done';
  if (!saved || saved.end || !attempt.wasOpen) return 'closed';
  return 'done';
}

async function complete(
  found: Found,
  answer: Answer<unknown>,
  submission?: string,
): Promise<'done' | 'closed' | FieldError[]> {
  const { store, run, open, question } = found;
  const schema = question && pageSchemaOf(question);
  if (!open || !schema) return 'closed';
  const { key } = open;
  let sealed: Run['sealed'] = {};
  if (answer.action === 'accept') {
    const content = throughJson(answer.content);
    const errors = await errorsIn(content, schema);
    if (errors.length > 0) return errors.slice(0, store.limits.validationErrors);
    sealed = { [key]: seal(await store.runtime.secretKey(store.signal), `${run.id} ${key}`, content) };
    if (JSON.stringify([run.sealed, sealed]).length > mostSealedText)
      return [{ pointer: '', detail: 'The answer is too long.' }];
  }
  const reply = answer.action === 'accept' ? ({ sealed: true } as const) : { result: { action: answer.action } };
  return record(found, open, { action: answer.action, reply, sealed, submission });
}

/** The form as it was asked, with the choices and defaults of that moment. */
async function formOf({ store, run }: Found, open: OpenQuestion): Promise<JsonObject> {
  const wording = await readKept(chunkGroupOf(store, run), open.wording);
  return wording.kind === 'form' ? wording.schema : {};
}

/** Takes a form's answer as its client would have sent it. It is no secret, and the handler's round checks it again. */
async function completeForm(
  found: Found,
  schema: object,
  answer: Answer<unknown>,
  submission?: string,
): Promise<'done' | 'closed' | FieldError[]> {
  const { store, open } = found;
  if (!open) return 'closed';
  if (answer.action !== 'accept') return record(found, open, { ...answer, reply: { result: answer }, submission });
  const fields = Object.entries(objectOf((await formOf(found, open)).properties));
  const defaults = Object.fromEntries(fields.map(([name, field]) => [name, objectOf(field).default]));
  const content = throughJson({ ...defaults, ...objectOf(answer.content) });
  const errors = await errorsIn(content, schema);
  if (errors.length > 0) return errors.slice(0, store.limits.validationErrors);
  return record(found, open, { action: 'accept', reply: { result: { action: 'accept', content } }, submission });
}

/** What people know a run's tool as. */
function titleOf({ catalog }: Runtime, { entry, label }: Run): string {
  const { title, annotations } = objectOf(catalog.entries.get(entry)?.definition);
  const given = title ?? objectOf(annotations).title;
  return typeof given === 'string' ? given : label;
}

/** The hosted page's question, or what became of it. Undefined unless the run was started by this visitor. */
export async function readQuestion(
  runtime: Runtime,
  ticket: string,
  visitor: Visitor,
  signal: AbortSignal,
  { callsWorker = false } = {},
): Promise<OpenPage | PageOutcome | undefined> {
  const found = await find(runtime, ticket, visitor, signal);
  if (callsWorker) await passOnAgain(found);
  if (!found?.open) return found && pageOutcomeOf(found.run, found.token);
  const { store, run, open, question } = found;
  const wording = await readKept(chunkGroupOf(store, run), open.wording);
  const needsClient = run.stage === 'request';
  const time = { needsClient, deadline: needsClient ? run.answerBy : run.expiresAt };
  if (wording.kind === 'url' && question && 'page' in question)
    return { page: question.page, schema: question.page.fields, forSecrets: true, message: wording.message, ...time };
  if (wording.kind !== 'form' || !question || !('form' in question)) return undefined;
  const page = { title: titleOf(runtime, run), fields: wording.schema };
  return { page, schema: question.form, forSecrets: false, message: wording.message, ...time };
}

/** Takes the hosted page's answer, once. A repeat of the `submission` that was taken is `done` too. */
export async function completeQuestion(
  runtime: Runtime,
  ticket: string,
  visitor: Visitor,
  answer: Answer<unknown>,
  signal: AbortSignal,
  submission?: string,
): Promise<'done' | 'closed' | FieldError[]> {
  const found = await find(runtime, ticket, visitor, signal);
  await passOnAgain(found);
  if (!found?.question) return found && isRepeat(found.run, found.token, submission) ? 'done' : 'closed';
  if ('form' in found.question) return completeForm(found, found.question.form, answer, submission);
  return 'page' in found.question ? complete(found, answer, submission) : 'closed';
}

/** Takes the answer of an author's own page, once. Throws the problem if it breaks the question's schema. */
export async function completeFromOwnPage(
  invocation: CallerInvocation,
  ticket: string,
  content: unknown,
  signal: AbortSignal,
): Promise<boolean> {
  const found = await find(invocation.runtime, ticket, invocation, signal);
  await passOnAgain(found);
  const result =
    found?.question && 'url' in found.question ? await complete(found, { action: 'accept', content }) : 'closed';
  if (typeof result !== 'string') throw invalid(result);
  return result === 'done';
}

/** A call's request for consent to a connection, as its page sees it. */
export interface ConsentQuestion {
  /** Who made the call. */
  readonly holder: Pick<Run, 'person' | 'tenant'>;
  readonly isOpen: boolean;
  readonly wasDeclined: boolean;
  /** Lets the call go on. False if it was no longer waiting for this. */
  answer(action: 'accept' | 'decline'): Promise<boolean>;
}

/** The question behind a consent link, open or not. Undefined unless the run was started by this visitor. */
export async function findConsentQuestion(
  runtime: Runtime,
  { connection, ticket }: { readonly connection: string; readonly ticket: string },
  visitor: Visitor,
  signal: AbortSignal,
): Promise<ConsentQuestion | undefined> {
  const found = await find(runtime, ticket, visitor, signal);
  if (!found) return undefined;
  await passOnAgain(found);
  const { run, open, token } = found;
  const used = Object.values(runtime.catalog.entries.get(run.entry)?.connections ?? {});
  if (!used.some(({ name }) => name === connection) || (open && connectionAskedBy(open.key) !== connection))
    return undefined;
  return {
    holder: { person: run.person, tenant: run.tenant },
    isOpen: open !== undefined,
    wasDeclined: pageOutcomeOf(run, token).receipt?.action === 'decline',
    async answer(action) {
      return open !== undefined && (await record(found, open, { action, reply: { result: { action } } })) === 'done';
    },
  };
}
