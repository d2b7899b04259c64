import { isSecureUrl } from '../../../core/urls.js';
import { paths } from '../../../catalog/catalog.js';
import { quote, type JsonObject } from '../../../json/values.js';
import { checkKeys } from './keys.js';
import { stepNamed, type Finding } from './report.js';
import { stringsOf, type Probe } from './probe.js';

const step = stepNamed('issuer');

/** The URLs where an issuer's metadata may be, in the order in which MCP has clients try them. */
function documentUrls(issuer: string): string[] {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  const openId = '/.well-known/openid-configuration';
  return [...new Set([origin + paths.issuerMetadata + path, origin + openId + path, origin + path + openId])];
}

function identity(issuer: string, url: string, document: JsonObject): Finding {
  if (document.issuer !== issuer) {
    const cause = `${url} names the issuer ${quote(document.issuer)}, but the service names "${issuer}".`;
    return step.fail(cause, 'Configure the issuer exactly as its document writes it, down to a closing slash.');
  }
  const bad = ['authorization_endpoint', 'token_endpoint'].find((name) => !isSecureUrl(document[name]));
  return bad
    ? step.fail(`Its ${bad} is ${quote(document[bad])}.`, 'It must be an HTTPS URL. Cognito needs a domain for that.')
    : step.pass(`${issuer}, described at ${url}`);
}

function pkce({ code_challenge_methods_supported: methods }: JsonObject): Finding {
  const s256 = stepNamed('S256');
  return stringsOf(methods).includes('S256')
    ? s256.pass("The issuer's document lists S256.")
    : s256.fail(
        "The issuer's document does not list S256 in code_challenge_methods_supported, so some clients refuse it.",
        'With Cognito, set cognito.serveIssuerMetadata to serve an RFC 8414 document that does. With another issuer, turn on PKCE.',
      );
}

function registration(document: JsonObject): Finding {
  const ways = [
    ...(document.client_id_metadata_document_supported === true ? ['a metadata document'] : []),
    ...(typeof document.registration_endpoint === 'string' ? ['dynamic registration'] : []),
  ];
  const { pass, warn } = stepNamed('registration');
  return ways.length > 0
    ? pass(`By ${ways.join(', ')} or a client id.`)
    : warn(
        'Clients cannot register themselves.',
        'Give each the client id or, with Cognito, set cognito.clientMetadataUrls.',
      );
}

/** Finds the issuer's document as a client does, and reads what a client needs from it. */
export async function checkIssuer(probe: Probe, issuer: string): Promise<Finding[]> {
  if (!isSecureUrl(issuer)) return [step.fail(`${quote(issuer)} is not an HTTPS URL.`, "Set the issuer's HTTPS URL.")];
  const tried: string[] = [];
  for (const url of documentUrls(issuer)) {
    const { status, json, summary } = await probe.send(url);
    if (status === 200 && 'issuer' in json) {
      return [identity(issuer, url, json), pkce(json), registration(json), ...(await checkKeys(probe, issuer, json))];
    }
    tried.push(`${url} gave ${summary}`);
  }
  const fix = 'Set the issuer to the "iss" of its tokens, and check that it is reachable.';
  return [step.fail(`No discovery document: ${tried.join('; ')}.`, fix)];
}
