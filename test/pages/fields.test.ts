import { appOf } from '../support/apps.js';
import { aws, createRig } from '../support/rig.js';
import { signedInBrowser } from '../support/signed-in-browser.js';

const choices = { type: 'array', items: { type: 'string', enum: ['read', 'write'] }, minItems: 1 };
const properties = {
  key: { type: 'string', pattern: '^sk-[a-z]+$' },
  email: { type: 'string', format: 'email' },
  limit: { type: 'integer', default: 10 },
  uses: choices,
  pin: { type: 'integer', writeOnly: true },
  code: { type: 'string', pattern: '[0-9]{4}' },
};

/** A task that waits on a page for secrets, which its person has open. */
async function asked(fields: object = properties) {
  const key = {
    task: 'optional',
    asks: { q: { page: { title: 'Key', fields: { type: 'object', properties: fields } } } },
    run: (_input: unknown, { ask }: any) => ask.url('q', { message: 'Which?' }),
  } as const;
  const rig = createRig(appOf({ key }));
  const claims = { iss: 'https://issuer.test', sub: crypto.randomUUID() };
  const agent = await rig.connect(undefined, claims);
  const browser = await signedInBrowser(rig.runtime, agent, claims);
  const task = await agent.start('key');
  await rig.deliver(aws.queued.splice(0));
  const path = new URL((await agent.get(task)).inputRequests.q.params.url).pathname;
  return {
    form: (await browser.get(path)).body,
    send: async (form: Record<string, string>) =>
      (await browser.get((await browser.post(path, form)).headers.location!)).body,
    answer: () => rig.drain().then(async () => (await agent.ending(task)).data.content),
  };
}

const inputsIn = (page: string) =>
  [...page.matchAll(/<input type="(\w+)" (?:value="([^"]*)")?[^>]*id="field/g)].map(([, type, value]) => [type, value]);

test('only secrets are masked, and a default is shown', async () => {
  const { form } = await asked();
  expect(inputsIn(form).map(String)).toEqual(['password,', 'email,', 'number,10', 'password,', 'password,']);
  expect(form).toContain('If left empty: 10.');
});

test('after a mistake, what is no secret is kept', async () => {
  const page = await (
    await asked()
  ).send({ 'field-0': 'wrong', 'field-1': 'a@b.example', 'field-2': '3', 'field-4': '1' });
  expect(inputsIn(page).map(String)).toEqual(['password,', 'email,a@b.example', 'number,3', 'password,', 'password,']);
});

test('a wrong value gets words for a person, and is not shown again', async () => {
  const page = await (await asked()).send({ 'field-0': 'wrong', 'field-1': 'sk-misplaced', 'field-5': 'x' });
  expect([...page.matchAll(/<p class="error">([^<]*)/g)].map(([, advice]) => advice)).toEqual([
    'Enter the whole value, which starts with &#34;sk-&#34;.',
    'Enter an email address, such as name@example.com.',
    'That is not in the form that this field takes. Check it for a missing or extra character.',
  ]);
  expect(page).not.toMatch(/misplaced|\[a-z\]|\[0-9\]/);
});

test('an optional multiple choice that is left empty is absent, and nothing advises a second call', async () => {
  const { send, answer } = await asked();
  const page = await send({ 'field-2': '3', 'field-4': '42' });
  expect(page).toContain('<h1>Sent</h1>');
  expect(page).not.toContain('again');
  expect(await answer()).toEqual({ limit: 3, pin: 42 });
});

test('unticking every choice of a default does not send that default', async () => {
  const { send } = await asked({ uses: { ...choices, default: ['write'] } });
  expect(await send({})).toContain('Choose at least 1 of them.');
});
