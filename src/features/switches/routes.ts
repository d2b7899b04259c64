import type { Catalog } from '../../catalog/catalog.js';
import { isProblem } from '../../core/problem.js';
import { faults, invalid, problems } from '../../core/problems.js';
import { quote } from '../../json/values.js';
import { idsOf, reportException } from '../../pipeline/observe.js';
import { tableOf, type CallerInvocation } from '../../pipeline/runtime.js';
import { readMembers } from '../../wire/json-members.js';
import { forgetSwitches } from './rule.js';
import { audit } from '../../pipeline/trail.js';
import { switchesIn, switchKey, switchKinds, type Switch, type SwitchName } from './store.js';
import { empty, json, type HttpResponse, type RoutedRequest } from '../../wire/http.js';
import { detailsOf, problemResponse } from '../../wire/problem-details.js';

/** With its kind, a name must fit the table's sort key of 1,024 bytes. */
const nameBytes = 1000;
const reasonLength = 500;

/** A gateway may decode a path before it routes it, so a name such as a URL goes in the query, with `-` in the path. */
function nameIn({ parameters: { name: inPath = '' }, query }: RoutedRequest): string {
  const [inQuery, ...others] = new URLSearchParams(query).getAll('name');
  if (inQuery === undefined) return inPath;
  if (inPath === '-' && inQuery !== '' && others.length === 0) return inQuery;
  throw problems.validationFailed('Give one name: in the path, or in the query with "-" in the path.');
}

/** The switch that a request names. An operation may be named as a tool too, which is how the dashboard shows it. */
function switchIn(request: RoutedRequest, { entries, tools }: Catalog): SwitchName {
  const { kind: given } = request.parameters;
  const name = nameIn(request);
  const kind = switchKinds.find((one) => one === given);
  if (!kind) throw problems.notFound(`${quote(given)} is not a kind of switch. There are: ${switchKinds.join(', ')}.`);
  if (Buffer.byteLength(name) > nameBytes) throw problems.validationFailed(`A name has ${nameBytes} bytes at most.`);
  return { kind, name: kind === 'operation' && !entries.has(name) ? (tools.get(name)?.id ?? name) : name };
}

/** Refuses a switch that would stop nothing, so that a slip does not leave an operator believing that it did. */
function checkExists({ kind, name }: SwitchName, { app, entries, renames }: Catalog): void {
  if (kind === 'tenant' && app.tenant === undefined) throw problems.notFound(`${app.name} has no tenants.`);
  if (kind !== 'operation' && kind !== 'module') return;
  const known = kind === 'module' ? app.modules.map((module) => module.name) : [...entries.keys()];
  if (!known.includes(name) && !(kind === 'operation' && renames.has(name)))
    throw problems.notFound(`There is no ${kind} ${quote(name)}. There are: ${known.join(', ')}.`);
}

function reasonIn({ runtime }: CallerInvocation, request: RoutedRequest): string | undefined {
  if (request.body.length === 0) return undefined;
  const { reason } = readMembers(request, runtime.catalog.limits, ['reason']);
  if (reason === undefined || (typeof reason === 'string' && reason.length <= reasonLength)) return reason;
  throw invalid([{ pointer: '/reason', detail: `Send a text of ${reasonLength} characters at most.` }]);
}

/** Every change is made here. This instance obeys it at once, and the others when they next read the switches. */
async function change(
  invocation: CallerInvocation,
  state: 'off' | 'on',
  { kind, name, reason }: SwitchName & Pick<Switch, 'reason'>,
  write: () => Promise<unknown>,
): Promise<void> {
  const { runtime, caller } = invocation;
  // No record is written ahead: a trail that is down must not keep an operator from stopping an agent.
  audit(invocation, {
    operation: `switch.${state}`,
    activity: 'update',
    resource: { type: kind, uid: name },
    details: { reason },
  });
  try {
    await write();
  } catch (error) {
    reportException(invocation, error);
    throw faults.internal(
      `The table did not confirm the change, so the switch may or may not be ${state}. Send it again.`,
    );
  } finally {
    forgetSwitches(runtime);
  }
  const fields = { ...idsOf(invocation), kind, name, reason, operator: caller.subject, client_id: caller.clientId };
  runtime.telemetry.log('warn', `switched ${state}`, fields);
}

async function perform(invocation: CallerInvocation, request: RoutedRequest): Promise<HttpResponse> {
  const switches = switchesIn(await tableOf(invocation));
  if (request.method === 'GET') return json(200, { items: await switches.list() });
  // A module that is off in this deployment has its switches too.
  const { whole = invocation.runtime.catalog } = invocation.runtime.catalog;
  const name = switchIn(request, whole);
  if (request.method === 'DELETE') {
    await change(invocation, 'on', name, () => switches.delete(switchKey(name)));
    return empty(204);
  }
  checkExists(name, whole);
  const reason = reasonIn(invocation, request);
  const off = { ...name, reason, by: invocation.caller.subject, at: new Date().toISOString() };
  await change(invocation, 'off', off, () => switches.put(switchKey(off), off));
  return json(200, off);
}

/** Serves `/_switches` to an operator who has passed the gate. */
export function serveSwitches(invocation: CallerInvocation, request: RoutedRequest): Promise<HttpResponse> {
  return perform(invocation, request).catch((error: unknown) => {
    if (!isProblem(error)) throw error;
    return problemResponse(detailsOf(error, invocation.runtime.catalog.app, invocation.correlationId));
  });
}
