import type { SQSBatchResponse } from 'aws-lambda';
import type { Delivery } from '../core/ports.js';
import { isArray, objectOf, type JsonObject } from '../json/values.js';
import type { Invocation } from '../pipeline/runtime.js';
import { work } from '../runs/worker/worker.js';

/** The records of an SQS event. For any other event it throws, as an answer would tell its sender that it was handled. */
export function recordsIn({ Records: records }: JsonObject): readonly unknown[] {
  // S3, SNS and the streams send `Records` too, but none of theirs has a `body`.
  if (isArray(records) && records.every((record) => 'body' in objectOf(record))) return records;
  throw new Error(
    'The event is neither a request of an HTTP API, in payload format 2.0, nor a batch of SQS messages. Send other events to a function of your own.',
  );
}

/** A message about events starts with its log's id. Any other is a task's. */
async function workOn(invocation: Omit<Invocation, 'correlationId'>, delivery: Delivery): ReturnType<typeof work> {
  if (!delivery.body.startsWith('{"events":')) return work(invocation, delivery);
  const { workOnEvents } = await import('../features/events/webhooks/worker.js');
  return workOnEvents(invocation, delivery, (await import('../features/events/methods/format.js')).webhookFormat);
}

/** Works on the records of an SQS event side by side, and names those that must be delivered again. */
export async function handleQueueEvent(
  records: readonly unknown[],
  invocation: Omit<Invocation, 'correlationId'>,
): Promise<SQSBatchResponse> {
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  const failures = await Promise.all(
    records.map(objectOf).map(async (record) => {
      const delivery = {
        messageId: text(record.messageId),
        receipt: text(record.receiptHandle),
        body: text(record.body),
        receives: Number(objectOf(record.attributes).ApproximateReceiveCount) || 1,
        source: text(record.eventSourceARN).split(':').at(-1),
      };
      return (await workOn(invocation, delivery)) === 'done' ? [] : [{ itemIdentifier: delivery.messageId }];
    }),
  );
  return { batchItemFailures: failures.flat() };
}
