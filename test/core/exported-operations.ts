import { operation } from '../mcp/wire.js';

export const create = operation({ run: () => 'created' });
export const remove = operation({ run: () => 'removed' });
