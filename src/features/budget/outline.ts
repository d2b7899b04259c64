import { isArray, isObject, pointerTo, quote } from '../../json/values.js';

const mostLines = 40;

/** The most characters of a pointer that is shown to a model. */
export const longestPointer = 200;

/** A value's type and size, in a few words. */
export function summaryOf(value: unknown): string {
  const size = (): string => `${JSON.stringify(value).length} characters`;
  if (isArray(value)) return `array of ${value.length} items, ${size()}`;
  if (isObject(value)) return `object of ${Object.keys(value).length} members, ${size()}`;
  return typeof value === 'string' && value.length > 40 ? `string of ${value.length} characters` : quote(value);
}

/** The members to show of a value. An array's first item stands for the others. */
function childrenOf(value: unknown): [string, unknown][] {
  if (isArray(value)) return value.length > 0 ? [['0', value[0]]] : [];
  return isObject(value) ? Object.entries(value).slice(0, mostLines) : [];
}

/** Describes a value from the top down, by JSON Pointer, in at most `room` characters of JSON. */
export function outlineOf(root: unknown, room: number): Record<string, string> {
  const outline: Record<string, string> = {};
  const queue: [string, unknown][] = [['', root]];
  let left = room;
  for (const [index, [pointer, value]] of queue.entries()) {
    const summary = summaryOf(value);
    left -= JSON.stringify([pointer, summary]).length;
    if (left < 0 || index >= mostLines) break;
    outline[pointer] = summary;
    const below = childrenOf(value).map(([name, child]): [string, unknown] => [pointer + pointerTo(name), child]);
    queue.push(...below.filter(([path]) => path.length <= longestPointer));
  }
  return outline;
}
