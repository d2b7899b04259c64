import type { Collection, Storage } from 'gatehouse-mcp';

/** The task whose approval counts for an order's refund, or why a lead rejected it. A rejection is final. */
interface Review {
  readonly runId?: string;
  readonly rejection?: string;
}

/** The reviews, by order. */
export const reviewsIn = (storage: Storage): Collection<Review> => storage.collection('reviews');

/** Makes a task the one that asks for approval, unless another is. Gives the review as it then stands. */
export async function claimReview(storage: Storage, order: string, runId: string, takeOver = false): Promise<Review> {
  const reviews = reviewsIn(storage);
  const found = await reviews.get(order);
  // A claim ends with its task, which lives for a day.
  if (!found || (takeOver && !found.value.rejection))
    await reviews.put(order, { runId }, { revision: found?.revision, ttlSeconds: 86_400 });
  return (await reviews.get(order))?.value ?? {};
}
