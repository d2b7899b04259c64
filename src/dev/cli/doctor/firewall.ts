import { paths } from '../../../catalog/catalog.js';
import type { Probe } from './probe.js';
import { stepNamed, type Finding } from './report.js';

/** Ordinary text of kinds that a firewall's managed rules are known to take for an attack. */
const richText = '<p>See <a href="https://example.com/a?b=c">the notes</a> in ../docs/notes.txt.</p>';

// These requests have no token, so one that gets through the firewall is answered 401.
async function checkBody(probe: Probe, name: string, what: string, text: string, fix: string): Promise<Finding> {
  const step = stepNamed(name);
  const { status, summary } = await probe.call('ping', { _meta: { text } });
  return status === 401
    ? step.pass(`${what} gets through.`)
    : step.fail(`${what} got ${summary}, where a plain one gets 401.`, fix);
}

/** Sends the honest bodies that WAF's managed rules block by default. */
export async function checkBodies(probe: Probe): Promise<Finding[]> {
  const sizeFix = 'In the web ACL, set SizeRestrictions_BODY to count.';
  const textFix = "Find the rule in WAF's BlockedRequests metric, and set it to count.";
  return [
    await checkBody(probe, 'large body', 'A body of 20 KB', 'text '.repeat(4000), sizeFix),
    await checkBody(probe, 'rich text', 'A body with HTML, a URL and a path', richText, textFix),
  ];
}

/** Asks the address behind the firewall for a route that needs no token, so that only the function can refuse it. */
export async function checkWayAround(probe: Probe, gateway: string): Promise<Finding> {
  const step = stepNamed('way around');
  const { origin } = new URL(gateway);
  const { status, summary } = await probe.send(origin + paths.resourceMetadata);
  if (status === 403) return step.pass(`${origin} refuses a request that did not pass the firewall.`);
  return status === 200
    ? step.fail(`${origin} serves a request that did not pass the firewall.`, 'Set firewall, and deploy.')
    : step.warn(`${origin} gave ${summary}, not 403.`, "Give --gateway the API's execute-api address.");
}
