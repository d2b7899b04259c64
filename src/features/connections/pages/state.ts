import { personOf } from '../../../core/callers/caller.js';
import { randomId } from '../../../json/identifiers.js';
import type { Session } from '../../../pages/cookie.js';
import type { Sealer } from '../../../pages/sealer.js';
import type { LinkParts } from './link.js';

/** What travels to the provider and back, sealed in `state`. */
interface State {
  readonly ticket: string;
  /** Who set out. Only their browser may finish. */
  readonly person: string;
  readonly nonce: string;
}

/** OAuth's `state` outlasts any session, so that someone who comes back late is still shown the way to their link. */
const stateSeconds = 86_400;

const verifierOf = (sealer: Sealer, nonce: string): string => sealer.sign('consent verifier', nonce);

/** The `state` and the PKCE verifier of a new consent. */
export async function newState(
  sealer: Sealer,
  { connection, ticket }: LinkParts,
  visitor: Session,
): Promise<{ state: string; verifier: string }> {
  const content: State = { ticket, person: personOf(visitor), nonce: randomId() };
  const state = await sealer.seal(`consent ${connection}`, content, stateSeconds);
  return { state, verifier: verifierOf(sealer, content.nonce) };
}

/** Reads a `state` that came back. Undefined unless `newState` made it for this connection. */
export async function openState(
  sealer: Sealer,
  connection: string,
  text: string | null,
): Promise<(State & { verifier: string }) | undefined> {
  const state = await sealer.open<State>(`consent ${connection}`, text);
  return state && { ...state, verifier: verifierOf(sealer, state.nonce) };
}
