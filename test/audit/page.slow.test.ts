import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { AuditRecord } from '../../src/index.js';
import { createUserAgent, csrfIn } from '../auth/user-agent.js';
import { startPageService, type PageService } from '../pages/page-client.js';
import { expectOcsf } from './trail.js';

const dataDirectory = mkdtempSync(join(tmpdir(), 'gatehouse-audit-'));
let service: PageService;
beforeAll(async () => (service = await startPageService({ dataDirectory, freshInstances: false })));
afterAll(async () => {
  await service.close();
  rmSync(dataDirectory, { recursive: true });
});

test("a built service records a hosted page's visitors in audit.jsonl, with neither answer nor ticket", async () => {
  const secret = 'sk-test-9f8e7d6c5b4a-planted';
  const { link, finish } = await service.ask('ada');
  await createUserAgent(service.origin).logIn(link, 'eve');
  const ada = createUserAgent(service.origin);
  const csrf = csrfIn((await ada.logIn(link, 'ada')).text);
  await ada.step(link, new URLSearchParams({ csrf, 'field-0': 'short' }));
  await ada.step(link, new URLSearchParams({ csrf, 'field-0': secret, 'field-2': '1' }));
  await finish();

  const text = readFileSync(join(dataDirectory, 'audit.jsonl'), 'utf8');
  const records: AuditRecord[] = text
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  records.forEach(expectOcsf);
  expect(records.map(({ actor, api, status_code }) => `${actor.user.uid} ${api.operation} ${status_code}`)).toEqual([
    'ada keys.connect started',
    'ada keys.connect waiting',
    'eve GET /_ask/{ticket} denied',
    'ada GET /_ask/{ticket} done',
    'ada POST /_ask/{ticket} invalid',
    'ada POST /_ask/{ticket} done',
    'ada keys.connect started',
    'ada keys.connect done',
  ]);
  const [, runId, token] = link.split('/').at(-1)!.split('.');
  expect(records[5]!.resources).toEqual([{ type: 'run', uid: runId }]);
  for (const hidden of [secret, token!]) expect(text).not.toContain(hidden);
});
