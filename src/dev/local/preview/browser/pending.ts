import { element, show } from './elements.js';
import type { PreviewPending } from './messages.js';
import { post } from './post.js';

/** A call's line in the list of those that are under way. */
export interface PendingLine {
  show(pending: PreviewPending): void;
  isShown(): boolean;
  remove(): void;
}

/** A line that joins the list when it is first shown. */
export function createPendingLine(title: string): PendingLine {
  const line = document.createElement('li');
  const words = document.createElement('span');
  const anchor = Object.assign(document.createElement('a'), { target: '_blank', rel: 'noreferrer' });
  const cancel = Object.assign(document.createElement('button'), { className: 'quiet', textContent: 'Cancel' });
  line.append(words, anchor, cancel);
  return {
    show({ id, progress, link }) {
      words.textContent = `${title}: ${progress}`;
      Object.assign(anchor, { href: link?.href ?? '', text: link?.label ?? '', hidden: !link });
      cancel.onclick = async () => {
        const { cancelled } = (await post('cancel', { id }).catch(() => ({}))) as { cancelled?: boolean };
        if (!cancelled) show('#status', `Could not cancel ${title}. It may have ended.`);
      };
      if (!line.isConnected) element('#pending', HTMLElement).append(line);
    },
    isShown: () => line.isConnected,
    remove: () => line.remove(),
  };
}
