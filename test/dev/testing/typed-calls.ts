// Compiled, never run: see adoption.slow.test.ts.
import { lambdaHandler } from '../../../src/aws/index.js';
import { testClient } from '../../../src/dev/testing/index.js';
import { app } from './app.js';

const caller = testClient(app).as();
const note = await caller.call('notes.read', { id: 'a' });
export const size: number = note.size;
await caller.call('notes.make');

// @ts-expect-error There is no such operation.
await caller.call('notes.write', {});
// @ts-expect-error The module has no operations.
await caller.call('empty.read', {});
// @ts-expect-error The input has a required field.
await caller.call('notes.read');
// @ts-expect-error The id is a string.
await caller.call('notes.read', { id: 1 });
// @ts-expect-error The output has no such field.
export const title: unknown = note.title;

const throughHandler = testClient(lambdaHandler(app)).as();
export const sameSize: number = (await throughHandler.call('notes.read', { id: 'a' })).size;
// @ts-expect-error The handler knows its app's operations.
await throughHandler.call('notes.write', {});
