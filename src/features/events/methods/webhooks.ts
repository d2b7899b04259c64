import { cursorOf } from '../cursor.js';
import { subscriptionProblems } from '../problems.js';
import type { Failure } from '../webhooks/send.js';
import { subscribe, unsubscribe } from '../webhooks/subscribe.js';
import type { Subscription } from '../webhooks/subscription.js';
import { clip, objectOf } from '../../../json/values.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams, RpcError } from '../../../wire/rpc-error.js';
import type { McpRequest } from '../../../surfaces/mcp/request.js';
import { eventOf, serveEventCall } from './call.js';
import { eventCodes, failureReasons, webhookFormat } from './format.js';
import { argumentsOf, callbackUrlOf, secretOf, startOf, wholeParam } from './params.js';

// A private address reads the same as an unknown host, so that a caller learns nothing of the service's network.
const explanations: Readonly<Record<Failure, string>> = {
  unreachable: 'its host has no public address, or took no connection',
  timeout: 'it did not answer within 5 seconds',
  tls: 'its certificate or its TLS was not accepted',
  refused: 'it refused the challenge, or redirected',
  'server-error': 'it answered the challenge with a server error',
  'wrong-challenge': 'it did not echo the challenge',
};

const timeOf = (ms: number | undefined): string | undefined => (ms === undefined ? ms : new Date(ms).toISOString());

/** The ways in which this app's events can be had. */
export function deliveryModesOf({ invocation }: McpRequest): string[] {
  return invocation.runtime.catalog.app.webhookHosts?.length === 0 ? ['poll'] : ['webhook', 'poll'];
}

/** The error for a way of delivery that is not offered. */
export function unsupportedMode(request: McpRequest, mode: string): RpcError {
  const message = `This service delivers events only by ${deliveryModesOf(request).join(' and ')}.`;
  return new RpcError(eventCodes.unsupported, message, { data: { feature: 'deliveryMode', value: clip(mode) } });
}

function deliveryStatusOf({ isSuspended, deliveredAt, failing }: Subscription): object {
  return {
    active: !isSuspended,
    lastDeliveryAt: timeOf(deliveredAt) ?? null,
    lastError: failing ? failureReasons[failing.failure] : null,
    failedSince: timeOf(failing?.since),
  };
}

/** `events/subscribe`. */
export function subscribeToEvent(request: McpRequest): Promise<HttpResponse> {
  const entry = eventOf(request);
  const { mode } = objectOf(request.params.delivery);
  if (typeof mode !== 'string') throw invalidParams('params.delivery needs mode: "webhook", a url and a secret.');
  if (mode !== 'webhook' || !deliveryModesOf(request).includes(mode)) throw unsupportedMode(request, mode);
  const asked = {
    ...startOf(request),
    sent: argumentsOf(request),
    url: callbackUrlOf(request),
    secret: secretOf(request),
    lifetimeMs: request.params.ttlMs === null ? Infinity : wholeParam(request, 'ttlMs'),
    format: webhookFormat,
  };
  const errorData: { reason?: string } = {};
  return serveEventCall(
    request,
    entry,
    async (listener) => {
      const subscribed = await subscribe(listener, asked);
      if ('failure' in subscribed) {
        errorData.reason = failureReasons[subscribed.failure];
        return subscriptionProblems.callbackFailed(
          `The callback is not verified: ${explanations[subscribed.failure]}.`,
        );
      }
      const { subscription, before } = subscribed;
      return {
        id: subscription.id,
        refreshBefore: timeOf(subscription.expiresAt),
        cursor: cursorOf(subscription.position),
        truncated: subscription.gap !== undefined,
        deliveryStatus: before && deliveryStatusOf(before),
      };
    },
    errorData,
  );
}

/** `events/unsubscribe`. */
export function unsubscribeFromEvent(request: McpRequest): Promise<HttpResponse> {
  const entry = eventOf(request);
  const target = { sent: argumentsOf(request), url: callbackUrlOf(request) };
  // Unsubscribing only stops work, as a cancel does, so middleware is not asked.
  return serveEventCall(request, { ...entry, middleware: [] }, (listener) =>
    unsubscribe(listener, target).then(() => ({})),
  );
}
