import { isSecureUrl } from '../../../core/urls.js';
import { checkCalls } from './calls.js';
import { checkChallenge } from './challenge.js';
import { checkCors } from './cors.js';
import { stepNamed, type Finding } from './report.js';
import { checkBodies, checkWayAround } from './firewall.js';
import { checkIssuer } from './issuer.js';
import { checkMetadata } from './metadata.js';
import { createProbe } from './probe.js';
import { checkToken } from './token.js';

/** What the doctor may use besides the URL. */
export interface DoctorOptions {
  readonly token?: string;
  /** A browser client's origin. */
  readonly origin?: string;
  /** A tool to call, for which the token lacks a scope. */
  readonly stepUp?: string;
  /** The API's own address, behind a firewall. */
  readonly gateway?: string;
}

function badArgument(url: string, { token, origin, gateway }: DoctorOptions): Finding | undefined {
  // The URL is not repeated: arguments in the wrong order would make it the token.
  if (!isSecureUrl(url)) {
    const fix = 'Give the whole MCP URL, such as https://mcp.example.com/mcp. HTTP will do only for this machine.';
    return stepNamed('URL').fail('This is not an HTTPS URL.', fix);
  }
  if (token !== undefined && !/^[\w.~+/-]+=*$/.test(token)) {
    return stepNamed('token').fail('The token is empty, or has characters that no token has.', 'Pass only the token.');
  }
  if (origin !== undefined && !/^[a-z][a-z0-9+.-]*:\/\/[\w.:[\]-]+$/.test(origin)) {
    return stepNamed('CORS').fail('--origin is not an origin.', 'Write it with no path: https://app.example.com');
  }
  if (gateway !== undefined && !isSecureUrl(gateway)) {
    return stepNamed('way around').fail('--gateway is not an HTTPS URL.', "Give the API's execute-api address.");
  }
  return undefined;
}

/** Follows a client's steps from the URL to a list of tools, as far as they lead. */
export async function diagnose(
  url: string,
  { origin, stepUp, gateway, ...options }: DoctorOptions = {},
): Promise<Finding[]> {
  const token = options.token?.trim().replace(/^bearer +/i, '');
  const refusal = badArgument(url, { token, origin, gateway });
  if (refusal) return [refusal];
  const probe = createProbe(url, token);
  const challenge = await checkChallenge(probe);
  if (!challenge.value) return [...challenge.findings];
  const { findings: described, value: metadata } = await checkMetadata(probe, challenge.value.metadataUrl);
  const findings = [
    ...challenge.findings,
    ...described,
    ...(metadata ? await checkIssuer(probe, metadata.issuer) : []),
    ...(await checkCors(probe, origin)),
    ...(await checkBodies(probe)),
    ...(gateway === undefined ? [] : [await checkWayAround(probe, gateway)]),
  ];
  if (token === undefined)
    return [...findings, stepNamed('token').skip('Pass --token to check one and to list tools.')];
  const calls = await checkCalls(probe, token, stepUp);
  findings.push(...(metadata ? checkToken(token, metadata, calls.status) : []), ...calls.findings);
  if (findings.some(({ step }) => step === 'challenge name')) return findings;
  return [
    ...findings,
    stepNamed('challenge name').skip("Pass --step-up to see whether the function's challenge keeps its name."),
  ];
}
