import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Adapter, Interaction, Provider } from 'oidc-provider';
import { htmlPage, markup, redirect } from '../../../pages/html.js';
import { noticePage } from '../../../pages/notices.js';
import type { HttpResponse } from '../../../wire/http.js';
import { localClients } from './clients.js';
import { lifetimes, type IssuerOptions } from './options.js';
import { tenantClaims } from './tenant-claims.js';

/** The name that oidc-provider gives this cookie by default. */
const resumeCookie = '_interaction_resume';

interface Choice {
  readonly subject: string;
  readonly roles: readonly string[];
  readonly tenant?: string;
}

const parameter = ({ params }: Interaction, name: string): string =>
  typeof params[name] === 'string' ? params[name] : '';

interface LoginView {
  readonly service: string;
  readonly client: string;
  readonly scope: string;
  readonly roles: readonly string[];
  readonly hasTenants: boolean;
}

/** The hosted page's callback, with no code. It sends on a visitor who is signed in already. */
function callbackOf(interaction: Interaction): string {
  const state = new URLSearchParams({ state: parameter(interaction, 'state') });
  return `${parameter(interaction, 'redirect_uri')}?${state.toString()}`;
}

function loginPage({ service, client, scope, roles, hasTenants }: LoginView, last: Choice): HttpResponse {
  const boxes = roles.map(
    (role) => markup`<label class="choice">
<input type="checkbox" name="role" value="${role}" ${last.roles.includes(role) && 'checked'}>${role}</label>`,
  );
  const tenant = markup`<div class="field"><label for="tenant">Tenant</label>
<input id="tenant" name="tenant" value="${last.tenant ?? ''}" maxlength="256" autocapitalize="none"></div>`;
  const content = markup`<p>${client} asks for: ${scope || 'no scope'}</p>
<form method="post">
<div class="field"><label for="subject">Subject</label>
<input id="subject" name="subject" value="${last.subject}" required maxlength="255" autocapitalize="none" autofocus>
${!last.subject && markup`<p class="error" role="alert">Enter any name to sign in as.</p>`}</div>
${hasTenants && tenant}
${boxes.length > 0 && markup`<fieldset><legend>Roles</legend>${boxes}</fieldset>`}
<button>Sign in</button>
<button class="quiet" name="deny" value="true" formnovalidate>Deny</button>
</form>`;
  const layout = {
    service: 'Development issuer: there are no passwords.',
    title: `Sign in to ${service}`,
    status: last.subject ? 200 : 400,
    // The post ends in a redirect to the client, which may have any scheme.
    formAction: '* cursor: vscode:',
  };
  return htmlPage(layout, content);
}

/** The development login page, which is login and consent in one. It keeps each grant's roles and tenant in `roles`. */
export function createLogin(
  provider: Provider,
  options: IssuerOptions,
  roles: Adapter,
): (request: IncomingMessage, response: ServerResponse) => Promise<HttpResponse> {
  // The last login's choices fill in the next login form, so that a step-up takes one click.
  let last: Choice = { subject: 'developer', roles: [] };

  async function grant(interaction: Interaction, choice: Choice): Promise<string> {
    const granted = new provider.Grant({ accountId: choice.subject, clientId: parameter(interaction, 'client_id') });
    const scope = parameter(interaction, 'scope');
    granted.addOIDCScope(scope);
    granted.addResourceScope(options.resource, scope);
    const grantId = await granted.save();
    const extra = { roles: choice.roles, ...tenantClaims(options.tenantClaim, choice.tenant) };
    await roles.upsert(grantId, { extra }, lifetimes.grant);
    return grantId;
  }

  return async (request, response) => {
    const interaction = await provider.interactionDetails(request, response).catch(() => undefined);
    const service = options.service ?? options.resource;
    if (!interaction) {
      const cause = 'This sign-in is over an hour old, or began in another browser. Start again from your client.';
      const next = { label: 'How to connect a client', href: '/' };
      return noticePage(service, { status: 400, title: 'Sign-in expired', text: cause, next });
    }
    const id = parameter(interaction, 'client_id');
    const client = (await provider.Client.find(id))?.clientName ?? id;
    const hasTenants = options.tenantClaim !== undefined;
    const view = { service, client, scope: parameter(interaction, 'scope'), roles: options.roles, hasTenants };
    if (request.method !== 'POST') {
      const cameBack = id === localClients.page && interaction.result?.login !== undefined;
      return cameBack ? redirect(callbackOf(interaction)) : loginPage(view, last);
    }
    // The library clears this cookie when a login first resumes, and a double click resumes it twice.
    const resume = { path: new URL(interaction.returnTo).pathname, sameSite: 'lax' } as const;
    provider.createContext(request, response).cookies.set(resumeCookie, interaction.uid, { ...resume, signed: true });
    const form = new URLSearchParams(await text(request));
    const finish = async (result: Parameters<Provider['interactionResult']>[2]): Promise<HttpResponse> => ({
      status: 303,
      headers: { location: await provider.interactionResult(request, response, result) },
      body: '',
    });
    if (form.has('deny')) return finish({ error: 'access_denied', error_description: 'The user denied the request.' });
    const typed = (name: string): string => form.get(name)?.trim() ?? '';
    const tenant = hasTenants && typed('tenant') !== '' ? typed('tenant') : undefined;
    const choice = { subject: typed('subject'), roles: form.getAll('role'), tenant };
    if (!choice.subject) return loginPage(view, choice);
    last = choice;
    return finish({ login: { accountId: choice.subject }, consent: { grantId: await grant(interaction, choice) } });
  };
}
