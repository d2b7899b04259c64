import { testClient } from 'gatehouse-mcp/testing';
import { appOf } from '../support/apps.js';

test('text is converted to the type that a reference to an anchor leads to', async () => {
  const input = {
    type: 'object',
    properties: { size: { $ref: '#size' } },
    $defs: { size: { $anchor: 'size', type: 'integer' } },
  } as const;
  const caller = testClient(appOf({ echo: { input, rest: 'GET /echo', run: (given: unknown) => given } })).as();
  const { status, body } = await caller.request({ method: 'GET', url: '/echo?size=3' });
  expect([status, body]).toEqual([200, expect.stringContaining('"size":3')]);
});
