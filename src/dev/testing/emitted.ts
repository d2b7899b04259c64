import type { Item } from '../../core/ports.js';
import { eventAddedBy } from '../../features/events/log.js';
import type { ResourceChange } from '../../features/events/resource-changes.js';

/** What an app's handlers have emitted so far, in order. `tenant` is there in an app with tenants. */
export interface Emitted {
  /** Every `context.emit`, with its payload as subscribers get it. */
  readonly events: readonly { readonly name: string; readonly payload: unknown; readonly tenant?: string }[];
  /** Every `context.resourceChanged`. */
  readonly resourceChanges: readonly { readonly uri: string; readonly tenant?: string }[];
}

/** Lists that `onWrite` fills from the table's writes, so that they show only what was really stored. */
export function recordEmitted(): { readonly emitted: Emitted; readonly onWrite: (item: Item) => void } {
  const events: Emitted['events'][number][] = [];
  const resourceChanges: Emitted['resourceChanges'][number][] = [];
  function onWrite(item: Item): void {
    const added = eventAddedBy(item);
    if (!added) return;
    const { entry, payload, tenant } = added;
    const where = tenant === undefined ? {} : { tenant };
    if (entry.startsWith('event:')) events.push({ name: entry.slice('event:'.length), payload, ...where });
    else resourceChanges.push({ uri: (payload as ResourceChange).uri, ...where });
  }
  return { emitted: { events, resourceChanges }, onWrite };
}
