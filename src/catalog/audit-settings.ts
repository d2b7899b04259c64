import { quote } from '../json/values.js';
import { shapeOf } from '../schema/shape.js';
import type { AnyEntry } from './entry.js';

/** With each part cut to a length, this keeps a record far below what a log event may hold. */
const mostParts = 20;

/** Throws unless a definition's `audit` names parts of its input. */
export function checkAuditedParts(entry: AnyEntry): void {
  const { audit = [] } = entry.definition;
  const refuse = (fault: string): Error => new Error(`The ${entry.kind} ${entry.id}: ${fault}`);
  if (audit.length > mostParts) throw refuse(`audit must be a list of at most ${mostParts} JSON Pointers.`);
  for (const pointer of audit) {
    const name = (pointer.split('/')[1] ?? '').replaceAll('~1', '/').replaceAll('~0', '~');
    const isVariable = entry.kind === 'resource' && entry.template.variables.includes(name);
    if (!isVariable && !shapeOf(entry.input ?? {}).declares(name))
      throw refuse(`audit names ${pointer}, but the input has no property ${quote(name)}.`);
  }
}
