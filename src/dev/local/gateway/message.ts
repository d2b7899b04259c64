/** An HTTP request as it reached the gateway. */
export interface GatewayRequest {
  readonly method: string;
  /** The path and query, still percent-encoded. */
  readonly url: string;
  /** By lower-case name, with every repeat. */
  readonly headers: Readonly<Record<string, readonly string[] | undefined>>;
  readonly body: Buffer;
}

/** A whole answer: an HTTP API streams nothing. */
export interface GatewayResponse {
  readonly status: number;
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly body: Buffer;
}

const messages = {
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  413: 'Request Entity Too Large',
  431: 'Request Header Fields Too Large',
  500: 'Internal Server Error',
  503: 'Service Unavailable',
} as const;

/** A JSON answer. */
export function jsonResponse(status: number, value: object, headers?: GatewayResponse['headers']): GatewayResponse {
  const body = Buffer.from(JSON.stringify(value));
  return { status, headers: { 'content-type': 'application/json', ...headers }, body };
}

/** One of the gateway's own answers, which cannot be customised. */
export function refusal(status: keyof typeof messages, headers?: GatewayResponse['headers']): GatewayResponse {
  return jsonResponse(status, { message: messages[status] }, headers);
}

/** A header's value, with repeats joined by commas. */
export function headerOf({ headers }: GatewayRequest, name: string): string | undefined {
  return headers[name]?.join(',');
}

/** A request's path and its query, without the `?`. */
export function targetOf(url: string): { readonly path: string; readonly query: string } {
  const mark = url.indexOf('?');
  return mark < 0 ? { path: url, query: '' } : { path: url.slice(0, mark), query: url.slice(mark + 1) };
}
