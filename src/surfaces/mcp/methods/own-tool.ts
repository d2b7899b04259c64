import { defineOperation, type ToolAnnotations } from '../../../core/definitions/operation.js';
import type { Schema } from '../../../core/schema.js';
import type { AddedTool } from '../hooks.js';

/** What a feature says of a tool that it adds. The annotations are by default those of a tool that only reads. */
interface OwnTool extends Pick<AddedTool, 'serve'> {
  readonly name: string;
  readonly description: string;
  readonly annotations: ToolAnnotations;
  readonly input: Schema;
}

/** One of Gatehouse's own tools. It belongs to no module, so a policy is asked only about the tool that it reaches. */
export function ownTool({ name, description, annotations, input, serve }: OwnTool): AddedTool {
  const { definition } = defineOperation({
    description,
    access: 'authenticated',
    annotations: {
      readOnlyHint: true,
      destructiveHint: false,
      idempotentHint: true,
      openWorldHint: false,
      ...annotations,
    },
    run: () => undefined,
  });
  return {
    kind: 'operation',
    definition: { ...definition, input },
    id: name,
    label: name,
    module: { name: 'gatehouse' },
    rule: { roles: [], scopes: [] },
    target: undefined,
    input,
    output: undefined,
    surfaces: ['mcp'],
    rest: undefined,
    middleware: [],
    run: definition.run,
    serve,
  };
}
