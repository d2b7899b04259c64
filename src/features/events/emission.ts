import type { CallKey, EventType } from '../../core/definitions/event.js';

/** What a handler adds to the event log: an event, or the URI of a resource that has changed. */
export type Emission = ({ readonly event: EventType; readonly payload: unknown } | { readonly uri: string }) & {
  /** Names the step of a run that emits it, so that a step which is cut off and repeated gives the same id. */
  readonly step?: string;
  /** Makes a call that fails and is repeated under its key give the same id. */
  readonly callKey?: CallKey;
};
