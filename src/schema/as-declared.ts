import { objectOf } from '../json/values.js';
import { standardOf } from './origins.js';
import type { SchemaRole } from './reading/read-schema.js';

/**
 * Stands for `readSchema` in a bundle, where the build translated nothing. A schema that the build saw comes back as it is.
 * Any other finds no validator, and its call says so, but it must not spoil the list that it is in.
 */
export function asDeclared(declared: unknown, role: SchemaRole, place: string): unknown {
  if (standardOf(declared)) return { type: 'object', $comment: place };
  return role === 'input' && !objectOf(declared).type ? { ...objectOf(declared), type: 'object' } : declared;
}
