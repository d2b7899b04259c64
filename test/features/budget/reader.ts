import type { mcpClient } from '../../support/mcp.js';

type Client = Pick<ReturnType<typeof mcpClient>, 'send'>;

/** Rows of about 100 characters each. */
export const rowsOf = (count: number) =>
  Array.from({ length: count }, (_, id) => ({ id, name: `Customer "${id}" é😀`, note: `${id}`.padEnd(50, '.') }));

export const call = (client: Client, name: string, input: object = {}) =>
  client.send('tools/call', { name, arguments: input });

/** Reads a kept value to its end, as a model would, and checks that each answer is in budget. */
export async function readWhole(client: Client, id: string, budget: number, place: object = {}): Promise<unknown> {
  const parts: any[] = [];
  for (let offset: number | undefined = 0; offset !== undefined;) {
    const { result } = await call(client, 'read_result', { id, ...place, offset });
    expect(result.isError).toBe(false);
    expect(result.content).toHaveLength(1);
    expect(result.content[0].text.length).toBeLessThanOrEqual(budget);
    const { value, tooLarge, nextOffset }: any = JSON.parse(result.content[0].text).data;
    if (tooLarge) {
      const member = await readWhole(client, id, budget, { pointer: tooLarge.pointer });
      const name = tooLarge.pointer.split('/').at(-1).replaceAll('~1', '/').replaceAll('~0', '~');
      parts.push(Array.isArray(value) ? [member] : { [name]: member });
    } else parts.push(value);
    offset = nextOffset;
  }
  if (typeof parts[0] === 'string') return parts.join('');
  return Array.isArray(parts[0]) ? parts.flat() : Object.fromEntries(parts.flatMap(Object.entries));
}
