import { defineApp, defineModule, defineOperation } from 'gatehouse-mcp';
import { lambdaHandler } from 'gatehouse-mcp/lambda';
import { inputOf, outputOf, run, toolsOf } from './tools.js';

/** Gatehouse as a user writes it, with every default. With `storage`, each tool first reads an item from DynamoDB. */
export function handlerFor(count: number, storage = false) {
  const operations = toolsOf(count).map((tool) => [
    tool.key,
    defineOperation({
      description: tool.description,
      access: 'authenticated',
      input: inputOf(tool),
      output: outputOf(tool),
      run: storage
        ? async (input, context) => {
            await context.storage.collection('notes').get('first');
            return run(input);
          }
        : run,
    }),
  ]);
  const notes = defineModule({ name: 'notes', storage, operations: Object.fromEntries(operations) });
  return lambdaHandler(defineApp({ name: 'bench', version: '1.0.0', modules: [notes] }));
}
