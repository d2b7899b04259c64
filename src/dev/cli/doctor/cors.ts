import { stepNamed, type Finding } from './report.js';
import type { Probe, ProbeReply } from './probe.js';

const step = stepNamed('CORS');
const needed = ['authorization', 'content-type', 'mcp-method', 'mcp-name', 'mcp-protocol-version', 'mcp-session-id'];

const listed = ({ headers }: ProbeReply, name: string): string[] =>
  headers[name]?.toLowerCase().match(/[^\s,]+/g) ?? [];
const admits = ({ headers }: ProbeReply, origin: string): boolean =>
  [origin, '*'].includes(headers['access-control-allow-origin'] ?? '');

/** Sends a browser's preflight. Without an origin to try, it can only see whether an authorizer is in the way. */
export async function checkCors(probe: Probe, given: string | undefined): Promise<Finding[]> {
  const origin = given ?? new URL(probe.url).origin;
  const reply = await probe.send(probe.url, {
    method: 'OPTIONS',
    headers: { origin, 'access-control-request-method': 'POST', 'access-control-request-headers': needed.join(',') },
  });
  if (reply.status === 401) {
    const fix = 'A preflight has no token. Keep OPTIONS off routes with an authorizer, ANY and $default included.';
    return [step.fail(`The preflight got ${reply.summary}.`, fix)];
  }
  if (given === undefined) {
    return [step.skip(`The preflight got ${reply.summary}. For a client that runs in a browser, pass --origin.`)];
  }
  if (reply.status >= 300 || !admits(reply, origin)) {
    return [step.fail(`The preflight from ${origin} is not allowed: ${reply.summary}.`, 'Add it to allowedOrigins.')];
  }
  // A wildcard does not cover Authorization.
  const allowed = listed(reply, 'access-control-allow-headers');
  const missing = needed.filter((name) => !allowed.includes(name) && (name === needed[0] || !allowed.includes('*')));
  if (missing.length > 0) {
    return [step.fail(`The preflight does not allow ${missing.join(', ')}.`, "Add them to the API's CORS headers.")];
  }
  const refusal = await probe.call('ping', {}, { origin });
  const exposed = listed(refusal, 'access-control-expose-headers');
  const on401 = stepNamed('CORS on 401');
  return [
    step.pass(`${origin} may call.`),
    admits(refusal, origin) && (exposed.includes('www-authenticate') || exposed.includes('*'))
      ? on401.fact('The 401 has CORS headers, and exposes WWW-Authenticate.')
      : on401.warn("A browser cannot read the 401's challenge: it lacks CORS headers.", 'Set verifyInFunction.'),
  ];
}
