import { element } from './elements.js';
import type { PreviewCaller, PreviewState } from './messages.js';

const field = (name: string): HTMLInputElement => element(`#caller [name=${name}]`, HTMLInputElement);
const tenant = element('#tenant', HTMLElement);

// Only a field that was edited is remembered, so that the others follow the app.
for (const input of ['sub', 'tenant', 'roles', 'scopes'].map(field)) {
  const key = `gatehouse-preview-${input.name}`;
  const remembered = localStorage.getItem(key);
  if (remembered !== null) input.value = remembered;
  input.oninput = () => localStorage.setItem(key, input.value);
}

/** The caller that the form describes. */
export function chosenCaller(): PreviewCaller {
  const names = (name: string): string[] =>
    field(name)
      .value.split(',')
      .map((one) => one.trim())
      .filter(Boolean);
  const chosenTenant = (!tenant.hidden && field('tenant').value) || undefined;
  return { sub: field('sub').value, roles: names('roles'), scopes: names('scopes'), tenant: chosenTenant };
}

/** Whether the form still describes this caller. */
export const isChosen = (caller: PreviewCaller): boolean => JSON.stringify(caller) === JSON.stringify(chosenCaller());

/** Until the developer edits them, the caller has every role and scope that the app names. */
export function offerCaller({ hasTenants, roles, scopes }: PreviewState): void {
  tenant.hidden = !hasTenants;
  field('roles').defaultValue = roles.join(', ');
  field('scopes').defaultValue = scopes.join(', ');
}
