import { paths } from '../../../catalog/catalog.js';
import { quote } from '../../../json/values.js';
import { stepNamed, type Found } from './report.js';
import { stringsOf, type Probe } from './probe.js';

/** What the service says about itself (RFC 9728). */
export interface ResourceMetadata {
  readonly resource: string;
  readonly issuer: string;
  readonly scopes: readonly string[];
}

const step = stepNamed('metadata');

/** Reads the metadata at every URL where some client looks for it. */
export async function checkMetadata(probe: Probe, named: string | undefined): Promise<Found<ResourceMetadata>> {
  const { origin, pathname } = new URL(probe.url);
  const root = origin + paths.resourceMetadata;
  const urls = [...new Set([...(named ? [named] : []), root + pathname.replace(/\/$/, ''), root])];
  const replies = await Promise.all(urls.map(async (url) => ({ url, ...(await probe.send(url)) })));
  const served = replies.filter(({ status, json }) => status === 200 && typeof json.resource === 'string');
  const findings = replies
    .filter((reply) => !served.includes(reply))
    .map(({ url, status, summary }) =>
      (served.length === 0 || url === named ? step.fail : step.warn)(
        `${url} gave ${summary}${status === 200 ? ' with no "resource"' : ''}.`,
        status === 401 || status === 403
          ? 'Take the authorizer off this route: clients read it before they have a token.'
          : "Serve it at the host's root: use the $default stage, and a domain mapping with no base path.",
      ),
    );
  const document = served[0]?.json;
  if (!document) return { findings };
  const resource = String(document.resource);
  const [issuer] = stringsOf(document.authorization_servers);
  const scopes = stringsOf(document.scopes_supported);
  if (resource !== probe.url) {
    const cause = `The resource is ${quote(resource)}, not "${probe.url}". Clients compare them exactly.`;
    findings.push(step.fail(cause, "Give clients that resource as the URL, or correct the deployment's domain."));
  }
  if (issuer === undefined) {
    return { findings: [...findings, step.fail('It names no authorization server.', 'Set the issuer.')] };
  }
  if (scopes.length === 0) {
    findings.push(step.warn("With no scopes_supported, clients ask for all the issuer's.", 'List the base scope.'));
  }
  const pass = step.pass(`Resource ${resource}; first sign-in asks for: ${scopes.join(' ')}`);
  return { findings: findings.length > 0 ? findings : [pass], value: { resource, issuer, scopes } };
}
