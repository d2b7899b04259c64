import { operation } from '../support/apps.js';

export const create = operation({ run: () => 'created' });
export const remove = operation({ run: () => 'removed' });
