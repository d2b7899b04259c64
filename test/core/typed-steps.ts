// Compiled, never run: see types.slow.test.ts.
import { content, problems, type Content, type Context } from '../../src/index.js';

declare const context: Context;
declare function is<T>(value: T): void;

declare class Money {
  cents: bigint;
  parts: Money[];
  format(): string;
}

interface Order {
  readonly id: string;
  note?: string;
  lines: readonly { sku: string; at: Date }[];
  pair: [number, string];
  tags: Set<string>;
  extra: unknown;
}

type Json = string | number | null | Json[] | { [key: string]: Json };

declare const order: Order;
declare const json: Json;

is<Order>(await context.step('order', () => order));
is<Json>(await context.step('json', () => json));
is<Map<string, Buffer>>(await context.step('files', () => new Map<string, Buffer>()));
is<Content<Order>>(await context.step('content', () => content([], order)));
is<string>((await context.step('problem', () => problems.conflict('No.'))).slug);
is<string>(await context.step('url', () => new URL('https://example.com')));

const money = await context.step('money', () => Promise.resolve(new Money()));
is<bigint | undefined>(money.parts[0]?.cents);
// @ts-expect-error A method does not come back.
is(money.format);
// @ts-expect-error Nor does one of an inner object.
is(money.parts[0]?.format);
// @ts-expect-error Nor does one from storage.
is((await context.storage.collection<Money>('money').get('a'))?.value.format);

const first = await context.race([context.step('a', () => 1), async () => context.step('b', () => 'b')]);
is<number | string>(first);
// @ts-expect-error Either can win.
is<number>(first);
