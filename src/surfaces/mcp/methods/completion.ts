import type { Entry, PromptEntry, ResourceEntry } from '../../../catalog/entry.js';
import { objectOf, own, quote } from '../../../json/values.js';
import { audit } from '../../../pipeline/trail.js';
import { protocolSchemas } from '../../../schema/protocol-schemas.js';
import { choicesOf } from '../../../schema/shape.js';
import type { HttpResponse } from '../../../wire/http.js';
import { invalidParams } from '../../../wire/rpc-error.js';
import { callFor, serveCall } from '../call.js';
import type { McpRequest } from '../request.js';
import { promptNamed } from './prompts.js';

function referredTo(request: McpRequest): PromptEntry | ResourceEntry {
  const { type, name, uri } = objectOf(request.params.ref);
  if (type === 'ref/prompt') return promptNamed(request, name);
  if (type !== 'ref/resource') throw invalidParams('params.ref.type must be "ref/prompt" or "ref/resource".');
  const entry = request.invocation.runtime.catalog.resources.find(({ definition }) => definition.uri === uri);
  if (entry) return entry;
  audit(request.invocation, { verdict: 'unknown' });
  throw invalidParams(`There is no resource template ${quote(uri)}.`);
}

/** `completion/complete`. It passes the pipeline under the access rule and middleware of what it completes. */
export function complete(request: McpRequest): Promise<HttpResponse> {
  const entry = referredTo(request);
  const { name, value: typed } = objectOf(request.params.argument);
  if (typeof name !== 'string' || typeof typed !== 'string')
    throw invalidParams('params.argument needs a name and a value, both strings.');
  const given = Object.entries(objectOf(objectOf(request.params.context).arguments));
  const others = Object.fromEntries(given.filter((one): one is [string, string] => typeof one[1] === 'string'));
  const completer = own(entry.definition.complete, name);
  const run: Entry['run'] = (_input, context) =>
    completer?.(typed, context, others) ??
    choicesOf(entry.input ?? {}, name)
      .map(String)
      .filter((choice) => choice.toLowerCase().startsWith(typed.toLowerCase()));
  const label = `complete:${entry.label}`;
  const { kind, module, rule, target, middleware } = entry;
  const completing = {
    kind,
    module,
    rule,
    target,
    middleware,
    door: 'completion' as const,
    id: label,
    label,
    input: undefined,
    output: protocolSchemas.completions,
    run,
  };
  return serveCall(request, callFor(request, completing, { input: { ...others, [name]: typed } }));
}
