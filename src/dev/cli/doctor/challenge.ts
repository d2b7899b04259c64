import { quote } from '../../../json/values.js';
import { stepNamed, type Finding, type Found } from './report.js';
import { challengeParameter, renamedChallenge, type Probe, type ProbeReply } from './probe.js';

const step = stepNamed('challenge');

function notA401({ status, summary, headers }: ProbeReply): Finding {
  const cause = `A request without a token got ${summary}, not 401.`;
  if (status === 0) return step.fail(cause, 'Check the host and port, and that the service is running.');
  if (status < 300) return step.fail(cause, 'Nothing here asks for sign-in. Check that this is the MCP URL.');
  if (status < 400) {
    return step.fail(`${cause} It redirects to ${quote(headers.location)}.`, 'Give clients the final URL.');
  }
  if (status === 404) return step.fail(cause, 'Give the whole MCP URL, with its path (/mcp by default) and no stage.');
  if (status >= 500) return step.fail(cause, "Read the function's log.");
  return step.fail(cause, 'Clients sign in only after a 401. Check what stands in front of the service.');
}

/** Reports whether the gateway renamed the `WWW-Authenticate` header that the function sent. */
export function challengeName({ headers }: ProbeReply): Finding {
  const named = stepNamed('challenge name');
  return headers['www-authenticate'] === undefined && headers[renamedChallenge] !== undefined
    ? named.warn(
        `The function's WWW-Authenticate arrives as ${renamedChallenge}, so clients cannot step up.`,
        'Leave allScopesAtSignIn on.',
      )
    : named.fact("The function's WWW-Authenticate keeps its name.");
}

function badToken(reply: ProbeReply): Finding[] {
  const refusal = stepNamed('bad token');
  if (reply.status !== 401) {
    const fix = 'Clients renew a token only after a 401. Put the JWT authorizer on the route, or set verifyInFunction.';
    return [refusal.fail(`A made-up token got ${reply.summary}, not 401.`, fix)];
  }
  const scope = challengeParameter(reply, 'scope');
  if (scope === '') {
    const cause = 'The challenge has scope="", which the official clients pass on to the issuer when a token expires.';
    return [refusal.warn(cause, 'Leave routeScopes on, or set verifyInFunction.')];
  }
  const atGateway = challengeParameter(reply, 'resource_metadata') === undefined;
  const longest = Math.max(...(scope ?? '').split(' ').map(({ length }) => length));
  const fact = stepNamed('route scope').fact(`A route scope of ${longest} characters has deployed.`);
  return [refusal.pass('A made-up token gets 401.'), ...(atGateway && longest > 64 ? [fact] : [])];
}

/** A client's first request. Its value is the metadata URL that the challenge names, if it names one. */
export async function checkChallenge(probe: Probe): Promise<Found<{ readonly metadataUrl?: string }>> {
  const reply = await probe.call('ping', {});
  if (reply.status !== 401) return { findings: [notA401(reply)] };
  const metadataUrl = challengeParameter(reply, 'resource_metadata');
  const findings = metadataUrl
    ? [step.pass('401, with resource_metadata.'), challengeName(reply)]
    : [step.pass("401 without resource_metadata, as a gateway's is. Clients go on to the well-known URLs.")];
  const refused = await probe.call('ping', {}, { authorization: 'Bearer not.a.token' });
  return { findings: [...findings, ...badToken(refused)], value: { metadataUrl } };
}
