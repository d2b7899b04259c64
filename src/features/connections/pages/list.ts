import { paths } from '../../../catalog/catalog.js';
import { revoke } from '../user/authorization.js';
import { connectionIn, listGrants, tokensOf, type Grant } from '../user/grants.js';
import { userTargetOf } from '../user/source.js';
import { personOf } from '../../../core/callers/caller.js';
import { audit } from '../../../pipeline/trail.js';
import type { HttpResponse } from '../../../wire/http.js';
import { visibleName } from '../../../pages/visible.js';
import type { Page, Visit } from '../../../pages/flow.js';
import { htmlPage, markup, postForm, type Markup } from '../../../pages/html.js';
import { accountOf, switchParameter, type Posted } from '../../../pages/notices.js';
import { moment } from '../../../pages/time.js';
import { scopeWarning } from './scopes.js';
import { connectionsIn } from '../../../core/definitions/connection.js';

/** What a post tells the page that follows it. */
interface Feedback extends Posted {
  readonly removed?: { readonly sort: string; readonly title: string; readonly revoked: boolean };
}

/** The visitor's grants in the tenant that they have signed in to. */
async function grantsOf({ runtime, visitor, signal }: Visit): Promise<Grant[]> {
  const grants = await listGrants(runtime, personOf(visitor), signal);
  return grants.filter(({ data }) => data.tenant === visitor.tenant);
}

function titleOf({ runtime }: Visit, connection: string): string {
  return connectionsIn(runtime.catalog.operations).get(connection)?.title ?? connection;
}

function entryOf(visit: Visit, grant: Grant): Markup {
  const { connection, tenant, connectedAt, asked, granted = asked } = grant.data;
  const title = titleOf(visit, connection);
  const auth = connectionsIn(visit.runtime.catalog.operations).get(connection)?.auth;
  const warning = auth?.kind === 'user' && scopeWarning(title, auth.scopes ?? [], grant.data);
  const controls = markup`<button class="quiet" name="remove" value="${grant.sort}">Remove ${title}</button>`;
  return markup`<h2>${title}${tenant !== undefined && `, in ${visibleName(tenant)}`}</h2>
<p class="note">Connected on ${moment(connectedAt)}.${granted.length > 0 && ` Allows: ${granted.join(', ')}.`}</p>
${warning}
${postForm(visit, controls)}`;
}

async function show(visit: Visit, { removed }: Feedback = {}): Promise<HttpResponse> {
  const { service, visitor, path } = visit;
  const grants = await grantsOf(visit);
  // An old address from the browser's history must not say "removed" of what has been connected again.
  const gone = grants.some(({ sort }) => sort === removed?.sort) ? undefined : removed;
  const advice =
    gone?.revoked === false && ` ${gone.title} may still list ${service}. Remove it in your settings there.`;
  const intro = grants.length > 0 ? `${service} can act for you in these accounts.` : 'No account is connected.';
  const content = markup`${gone !== undefined && markup`<p role="status">${gone.title} was removed.${advice}</p>`}
<p>${intro} When a tool needs an account, your client gives you a link to connect it.</p>
${grants.map((grant) => entryOf(visit, grant))}
<p class="note">Signed in as ${accountOf(visitor)}. <a href="${path}?${switchParameter}">Switch account</a></p>`;
  return htmlPage({ service, title: 'Your connections' }, content);
}

/** Has the provider revoke a grant, and says whether it surely did. It never rejects. */
async function revokeAtProvider({ runtime, signal }: Visit, grant: Grant): Promise<boolean> {
  const { connection, refreshingUntil = 0 } = grant.data;
  // A refresh that is under way may have replaced these tokens, and a provider confirms the revocation of any token.
  const isCurrent = refreshingUntil <= Date.now();
  const target = await userTargetOf(runtime, connectionsIn(runtime.catalog.operations).get(connection)).catch(
    () => undefined,
  );
  const tokens = target && (await tokensOf(target, grant, signal).catch(() => undefined));
  return target !== undefined && tokens !== undefined && (await revoke(target, tokens)) && isCurrent;
}

async function submit(visit: Visit, form: URLSearchParams): Promise<Feedback> {
  const { runtime, signal } = visit;
  const sort = form.get('remove') ?? '';
  audit(visit, { operation: 'connection.remove', activity: 'delete' });
  const grant = (await grantsOf(visit)).find((one) => one.sort === sort);
  const connection = connectionIn(sort);
  const title = titleOf(visit, connection ?? '');
  if (!grant) {
    audit(visit, { verdict: 'unknown' });
    // After a double click a browser shows the answer to the second post, which cannot know what the provider said.
    const isKnown = connection !== undefined && connectionsIn(runtime.catalog.operations).has(connection);
    return { unused: true, removed: isKnown ? { sort, title, revoked: false } : undefined };
  }
  audit(visit, { resource: { type: 'connection', uid: grant.data.connection } });
  // A delete that fails may have been made all the same, and would then leave no token to revoke later.
  const table = await runtime.table(signal);
  const revoking = revokeAtProvider(visit, grant);
  await table.delete(grant).finally(() => revoking);
  return { removed: { sort, title, revoked: await revoking } };
}

/** The page on which a person sees and removes their connections. */
export const listPage: Page<Feedback> = { path: paths.connections, show, submit };
