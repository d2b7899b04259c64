/** The tools of every contestant. No two schemas are alike, so that nobody can share a validator between tools. */
export const toolsOf = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    key: `add${index}`,
    name: `notes_add${index}`,
    description: `Adds a note to notebook ${index}, and tells how long it is.`,
    longest: 1000 + index,
  }));

export type Tool = ReturnType<typeof toolsOf>[number];

export const priorities = ['low', 'normal', 'high'] as const;

export const inputOf = ({ longest }: Tool) =>
  ({
    type: 'object',
    properties: {
      message: { type: 'string', minLength: 1, maxLength: longest, description: 'The text of the note.' },
      repeat: { type: 'integer', minimum: 1, maximum: 10, default: 1, description: 'How many times to add it.' },
      priority: { type: 'string', enum: priorities, description: 'How urgent it is.' },
      tags: { type: 'array', items: { type: 'string' }, maxItems: 20, description: 'Labels to find it by.' },
    },
    required: ['message'],
    additionalProperties: false,
  }) as const;

export const outputOf = ({ longest }: Tool) =>
  ({
    type: 'object',
    properties: { message: { type: 'string', maxLength: longest }, length: { type: 'integer' } },
    required: ['message', 'length'],
    additionalProperties: false,
  }) as const;

export const run = ({ message, repeat }: { message: string; repeat: number }) => ({
  message,
  length: message.length * repeat,
});
