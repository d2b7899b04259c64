import type { OperationEntry } from '../../../catalog/entry.js';
import { isArray, objectOf } from '../../../json/values.js';
import { listingOf } from '../../../schema/origins.js';

const reads = /^(get|head|list|read|search|find|fetch|query)$/i;
const writes = /^(post|put|patch|delete|create|update|remove|write|insert|set)$/i;

/** Hints that say otherwise than each other, or than the operation's REST method. Both directories check them. */
export function* contradictions({ definition, rest }: OperationEntry): Generator<string> {
  const { readOnlyHint, destructiveHint } = definition.annotations ?? {};
  if (readOnlyHint && destructiveHint) yield 'it has both readOnlyHint and destructiveHint. Set one of them to false.';
  if (!rest || !['PUT', 'PATCH', 'DELETE'].includes(rest.method)) return;
  if (readOnlyHint) yield `it has readOnlyHint, but its REST method is ${rest.method}. Set readOnlyHint: false.`;
  else if (destructiveHint === false)
    yield `its REST method is ${rest.method}, which overwrites or deletes. Set destructiveHint: true.`;
}

/** An argument such as `method` or `action`, by which one tool both reads and writes. */
export function* mixedUses({ input }: OperationEntry): Generator<string> {
  for (const [name, property] of Object.entries(objectOf(objectOf(listingOf(input)).properties))) {
    const { enum: choices } = objectOf(property);
    if (!/^(http_?)?(method|action|operation|op|verb|command|mode)$/i.test(name) || !isArray(choices)) continue;
    const [read, write] = [reads, writes].map((verbs) => choices.map(String).find((choice) => verbs.test(choice)));
    if (read && write)
      yield `its argument ${name} chooses between ${read} and ${write}. Make one tool that reads, and others that write.`;
  }
}
