import { paths } from '../../../catalog/catalog.js';
import { authorizationUrlOf } from '../user/authorization.js';
import { readGrant, type GrantRecord } from '../user/grants.js';
import { releaseWaiting } from '../user/waiting.js';
import { audit } from '../../../pipeline/trail.js';
import type { HttpResponse } from '../../../wire/http.js';
import { visibleName } from '../../../pages/visible.js';
import type { Page, Visit } from '../../../pages/flow.js';
import { htmlPage, markup, postForm } from '../../../pages/html.js';
import { accountOf, noticePage, notices, switchParameter, type Posted } from '../../../pages/notices.js';
import type { PageRequest } from '../../../pages/page-request.js';
import { moment } from '../../../pages/time.js';
import { followLink, pathOf, type Link, type LinkParts } from './link.js';
import { scopeWarning } from './scopes.js';
import { newState } from './state.js';

function connectedPage(
  { service, visitor }: Visit,
  { target: { title, auth } }: Link,
  grant: GrantRecord,
  post: Posted | undefined,
): HttpResponse {
  const content = markup`<p>Your ${title} account has been connected since ${moment(grant.connectedAt)}.${post?.unused && ' Declining does not undo that.'}</p>
${scopeWarning(title, auth.scopes ?? [], grant)}
<p>Go back to your client. If it does not go on by itself, tell it that you have connected.</p>
<p><a href="${paths.connections}">See or remove your connections</a></p>
<p class="note">Signed in as ${accountOf(visitor)}.</p>`;
  return htmlPage({ service, title: 'Connected' }, content);
}

// The way to the provider is a link, as the Content-Security-Policy's `form-action` would block a post's redirects.
function offerPage(visit: Visit, link: Link, location: string): HttpResponse {
  const { service, visitor, path } = visit;
  const { title, auth } = link.target;
  const { tenant } = link.holder;
  const scopes = (auth.scopes ?? []).map((scope) => markup`<li>${scope}</li>`);
  const decline = postForm(visit, markup`<button class="quiet" name="decline">Decline</button>`);
  const content = markup`<p>${service} will be able to act for you in ${title}${tenant !== undefined && ` while you work in ${visibleName(tenant)}`}, until you remove the connection.</p>
${scopes.length > 0 && markup`<p>It asks for:</p><ul>${scopes}</ul>`}
<a class="button" href="${location}" autofocus>Continue to ${title}</a>
${link.question?.isOpen ? decline : markup`<p>If you do not want that, close this page.</p>`}
<p class="note">Signed in as ${accountOf(visitor)}. <a href="${path}?${switchParameter}">Switch account</a></p>`;
  return htmlPage({ service, title: `Connect ${title}` }, content);
}

async function show(
  asked: PageRequest,
  parts: LinkParts,
  visit: Visit,
  post: Posted | undefined,
): Promise<HttpResponse> {
  const { visitor, service, path, signal } = visit;
  const link = await followLink(asked, parts, visitor);
  if (!link) {
    audit(visit, { verdict: 'denied' });
    return noticePage(service, notices.notYours(path, visitor));
  }
  const { target, holder, question } = link;
  const found = await readGrant(target, holder, signal);
  if (found) {
    // The person may have connected through another link, while this one's call was waiting.
    await question?.answer('accept');
    await releaseWaiting(target, holder, visitor, signal);
    return connectedPage(visit, link, found.grant.data, post);
  }
  if (question?.wasDeclined || (post && !question?.isOpen)) {
    const text = `You declined, and your ${target.title} account is not connected.`;
    const next = 'You can close this page. If you change your mind, ask your client again.';
    return noticePage(service, { status: 200, title: 'Declined', text, next });
  }
  return offerPage(visit, link, await authorizationUrlOf(target, await newState(asked.sealer, parts, visitor), signal));
}

/** The page behind a consent link. Its only form declines. */
export function consentPage(asked: PageRequest, parts: LinkParts): Page {
  return {
    path: pathOf(parts),
    show: (visit, post) => show(asked, parts, visit, post),
    async submit(visit) {
      audit(visit, { operation: 'connection.decline', activity: 'update' });
      const link = await followLink(asked, parts, visit.visitor);
      audit(visit, link ? { resource: { type: 'connection', uid: parts.connection } } : { verdict: 'denied' });
      if (!link) return { unused: true };
      const { question } = link;
      const verdict = (await question?.answer('decline')) ? 'done' : question?.wasDeclined ? 'repeated' : 'failed';
      audit(visit, { verdict });
      return { unused: verdict === 'failed' };
    },
  };
}
