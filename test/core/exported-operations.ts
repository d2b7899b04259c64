import { operation } from '../surfaces/mcp/wire.js';

export const create = operation({ run: () => 'created' });
export const remove = operation({ run: () => 'removed' });
