import type { OperationEntry } from '../../../catalog/entry.js';
import { defineOperation, type ToolAnnotations } from '../../../core/operation.js';
import type { Schema } from '../../../core/schema.js';

/**
 * One of Gatehouse's own tools, as it is listed; each call gives it a `run`. It belongs to no module, so a policy is
 * asked only about the tool whose call or result it reaches.
 */
export function ownTool(
  name: string,
  description: string,
  annotations: ToolAnnotations,
  input: Schema,
): OperationEntry {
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
  };
}
