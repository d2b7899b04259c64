import type { HttpResponse } from '../../wire/http.js';

/** Sends a request and reads the whole answer. It follows no redirect, so a token goes only where it was sent. */
export async function send(
  method: string,
  url: string,
  headers: Readonly<Record<string, string>>,
  body: string | undefined,
  timeoutMs = 60_000,
): Promise<HttpResponse> {
  try {
    const signal = AbortSignal.timeout(timeoutMs);
    const response = await fetch(url, { method, headers, body, redirect: 'manual', signal });
    return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
  } catch (error) {
    const { cause, message } = error as Error;
    const reason = cause instanceof Error ? cause.message : message;
    throw new Error(`No answer from ${url}: ${reason}. Check the URL, and that the service runs.`, { cause: error });
  }
}

/** Posts a body. */
export function post(
  url: string,
  headers: Readonly<Record<string, string>>,
  body: string,
  timeoutMs?: number,
): Promise<HttpResponse> {
  return send('POST', url, headers, body, timeoutMs);
}
