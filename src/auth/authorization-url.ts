import { calculatePKCECodeChallenge } from 'oauth4webapi';

/** Where a code flow sends the browser (RFC 6749, section 4.1.1). With a `verifier`, the flow has PKCE. */
export async function codeFlowUrl(
  endpoint: string | URL,
  parameters: Readonly<Record<string, string>>,
  verifier: string | undefined,
): Promise<string> {
  const url = new URL(endpoint);
  const pkce = verifier && {
    code_challenge: await calculatePKCECodeChallenge(verifier),
    code_challenge_method: 'S256',
  };
  for (const [name, value] of Object.entries({ ...parameters, response_type: 'code', ...pkce }))
    url.searchParams.set(name, value);
  return url.href;
}
