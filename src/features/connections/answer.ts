import type { Connection } from '../../core/definitions/connection.js';
import { objectOf, tryParse } from '../../json/values.js';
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

/** What `callApi` needs to know of a response besides its status, headers and body. It is plain data, for a journal. */
export interface ResponseFacts extends Pick<Response, 'url' | 'redirected'>, Partial<Pick<Arrival, 'redirectedAsGet'>> {
  /** The verdict of the connection's `isFailure`. */
  readonly isFailure?: boolean;
}

/** What a connection's `fetch` gives. */
export type ConnectionResponse = Response & ResponseFacts;

/** The facts of a response. */
export function factsOf({ url, redirected, redirectedAsGet, isFailure }: ConnectionResponse): ResponseFacts {
  return { url: redirected ? url : '', redirected, redirectedAsGet, isFailure };
}

/** Gives a response that was made here its facts. */
export function withFacts(response: Response, facts: ResponseFacts): ConnectionResponse {
  for (const [name, value] of Object.entries(facts) as [string, unknown][])
    Object.defineProperty(response, name, { value });
  return response;
}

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
  const text = isFailure && status < 400 ? shown.toString() : undefined;
  return withFacts(response, {
    url: hide(url.href),
    redirected: wasRedirected,
    redirectedAsGet,
    isFailure:
      text !== undefined && isFailure?.({ status, headers: response.headers, body: objectOf(tryParse(text)), text }),
  });
}
