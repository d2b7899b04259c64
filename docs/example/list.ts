import { defineOperation, defineView } from 'gatehouse-mcp';
import { order, refund, refundsIn } from './refund.js';

const table = defineView({ name: 'refunds', file: 'docs/example/views/refunds.html', prefersBorder: true });

export const list = defineOperation({
  description: 'Lists up to 25 refunds, sorted by order. For more, give the last order as "after".',
  access: { roles: ['clerk'] },
  annotations: { title: 'List refunds', readOnlyHint: true },
  view: table,
  input: { type: 'object', properties: { after: order }, additionalProperties: false },
  output: { type: 'object', properties: { refunds: { type: 'array', items: refund } }, required: ['refunds'] },
  async run({ after }, { storage }) {
    const stored = await refundsIn(storage).list({ after, limit: 25 });
    return { refunds: stored.map(({ value }) => value) };
  },
});
