import type { Connection } from '../core/connection.js';
import type { Credential } from './credential.js';
import { redactorOf } from './redact.js';

/** An HTTP response that has been read to its end. */
export interface Answer {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Buffer;
}

/** The last answer to a request, and how redirects led to it. */
export interface Arrival extends Answer {
  readonly url: URL;
  readonly wasRedirected: boolean;
  /** Whether a redirect turned the request into a GET, so that this is no answer to the write itself. */
  readonly redirectedAsGet: boolean;
}

/** What a connection's `fetch` gives: a response, and what `callApi` needs to judge it. */
export type ConnectionResponse = Response & Partial<Pick<Arrival, 'redirectedAsGet'>> & Pick<Connection, 'isFailure'>;

/** Reads a response. Undefined if its body, once decompressed, is over `mostBytes`. */
export async function readAnswer({ status, headers, body }: Response, mostBytes: number): Promise<Answer | undefined> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > mostBytes) return undefined;
    chunks.push(chunk);
  }
  return { status, headers, body: Buffer.concat(chunks) };
}

/** Why a request got no answer. An error's message is left out, as it can quote the URL or a header. */
export function causeOf(error: unknown): string {
  const { name, cause } = Object(error) as { name?: string; cause?: { code?: unknown } };
  if (name === 'TimeoutError') return 'timeout';
  return typeof cause?.code === 'string' ? cause.code : 'network error';
}

/** An answer as the handler gets it, without the credential. APIs repeat one in error messages and in `Link`. */
export function responseOf(
  { isFailure }: Connection,
  arrival: Arrival,
  credential: Credential | undefined,
): ConnectionResponse {
  const { status, headers, body, url, wasRedirected, redirectedAsGet } = arrival;
  const hide = redactorOf(credential);
  const shown = credential ? Buffer.from(hide(body.toString('latin1')), 'latin1') : body;
  // A cookie can be a credential too, and the body is no longer compressed.
  const kept = [...headers].filter(([name]) => name !== 'set-cookie' && name !== 'content-encoding');
  const valueOf = (name: string, value: string): string =>
    name === 'content-length' && shown.length > 0 ? String(shown.length) : hide(value);
  const response = new Response(shown.length > 0 && ![204, 205, 304].includes(status) ? shown : null, {
    // `Response` takes no status over 599, which a few APIs send.
    status: status > 599 ? 502 : status,
    headers: kept.map(([name, value]): [string, string] => [name, valueOf(name, value)]),
  });
  return Object.defineProperties(response, {
    url: { value: hide(url.href) },
    redirected: { value: wasRedirected },
    redirectedAsGet: { value: redirectedAsGet },
    isFailure: { value: isFailure },
  });
}
