import { isSecureUrl } from '../../../core/urls.js';
import { isArray, objectOf, quote, type JsonObject } from '../../../json/values.js';
import { stringsOf, type Probe, type ProbeReply } from './probe.js';
import { stepNamed, type Finding } from './report.js';

/** What the gateway's authorizer gives an issuer's discovery document, and again its keys. */
const allowedMs = 1500;

/** Where Cognito keeps a pool's keys, below the pool's issuer URL. */
const cognitoKeys = '/.well-known/jwks.json';

/** A pool's issuer URL ends in its id, such as `eu-west-1_Example`. */
const poolIssuer = /\/[a-z]+(-[a-z]+)+-\d+_[A-Za-z0-9]+$/;

function speed({ durationMs: documentMs }: ProbeReply, { durationMs: keysMs }: ProbeReply): Finding {
  const step = stepNamed('issuer speed');
  const detail = `From here, its document came in ${documentMs} ms and its keys in ${keysMs} ms. The gateway allows ${allowedMs} ms for each.`;
  return Math.max(documentMs, keysMs) > allowedMs
    ? step.warn(detail, "Try again from the stack's region. If it is as slow there, set verifyInFunction.")
    : step.pass(detail);
}

function usableKeys(url: string, { status, json, summary }: ProbeReply): Finding {
  const step = stepNamed('keys');
  if (status !== 200 || !isArray(json.keys))
    return step.fail(`${url} gave ${summary}, with no keys.`, "Make the issuer's keys public.");
  const usable = json.keys.map(objectOf).filter(({ kty, kid }) => kty === 'RSA' && typeof kid === 'string');
  return usable.length > 0
    ? step.pass(`${usable.length} of ${json.keys.length} can be used.`)
    : step.fail('No key is RSA with a kid, so every token is refused.', 'Have the issuer sign with RS256.');
}

/** What Cognito's own document says, where clients are given the service's in its place. */
function compareWithCognito(served: JsonObject, cognito: JsonObject): Finding[] {
  const listsS256 = stringsOf(cognito.code_challenge_methods_supported).includes('S256');
  const s256 = stepNamed('Cognito S256').fact(`Cognito's own document ${listsS256 ? 'lists' : 'does not list'} S256.`);
  const member = 'client_id_metadata_document_supported';
  if (!served[member]) return [s256];
  const { fact, warn } = stepNamed('Cognito registration');
  const registration =
    cognito[member] === served[member]
      ? fact(`Cognito's own document has the same ${member}, so clientMetadataUrls has taken effect.`)
      : warn(
          `Clients are told that ${member} is ${quote(served[member])}, but Cognito's own document has ${quote(cognito[member])}.`,
          'Sign in with such a client. If that fails, remove cognito.clientMetadataUrls and give clients the client id.',
        );
  return [s256, registration];
}

/** Cognito's document names a registration endpoint for as long as dynamic registration is on. */
function openRegistration({ registration_endpoint: endpoint }: JsonObject): Finding {
  const step = stepNamed('open registration');
  return endpoint === undefined
    ? step.pass('The pool lets no client register itself.')
    : step.fail(
        "The pool lets clients register themselves, and passes them a signed-in person's token with no prompt.",
        'Set its DcrConfiguration to EnableStatus: Disabled, and delete its dcr_ clients. See "Open registration" in docs/sign-in.md.',
      );
}

/**
 * Fetches what the gateway's authorizer fetches: the OpenID document of the issuer that signs tokens, and then its keys.
 * `served` is the document that clients read. If it is the service's own, the signer is the pool whose keys it names.
 */
export async function checkKeys(probe: Probe, issuer: string, served: JsonObject): Promise<Finding[]> {
  const step = stepNamed('keys');
  const isOwn = issuer === new URL(probe.url).origin;
  const servedKeys = served.jwks_uri;
  const isPool = isOwn && isSecureUrl(servedKeys) && servedKeys.endsWith(cognitoKeys);
  const signer = isPool ? servedKeys.slice(0, -cognitoKeys.length) : issuer;
  const url = `${signer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  const discovery = await probe.send(url);
  const keysUrl = discovery.json.jwks_uri;
  if (!isSecureUrl(keysUrl)) {
    if (isOwn && !isPool) return [step.skip("The service's own document does not show which issuer signs tokens.")];
    const fix = 'The authorizer finds the keys only through that document. Turn on OpenID Connect at the issuer.';
    return [step.fail(`${url} gave ${discovery.summary}, with no HTTPS jwks_uri.`, fix)];
  }
  const keys = await probe.send(keysUrl);
  return [
    ...(isPool ? compareWithCognito(served, discovery.json) : []),
    ...(isPool || poolIssuer.test(signer) ? [openRegistration(discovery.json)] : []),
    usableKeys(keysUrl, keys),
    ...(keys.status === 200 ? [speed(discovery, keys)] : []),
  ];
}
