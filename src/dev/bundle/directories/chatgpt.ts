import type { Catalog } from '../../../catalog/catalog.js';
import type { OperationEntry } from '../../../catalog/entry.js';
import type { ViewDefinition } from '../../../core/definitions/view.js';
import { objectOf } from '../../../json/values.js';
import { subschemasOf } from '../../../schema/subschemas.js';
import { inTools, inViews, type Findings } from './findings.js';
import { contradictions } from './tool-rules.js';

function* missingHints({ definition: { annotations = {} } }: OperationEntry): Generator<string> {
  const hints = ['readOnlyHint', 'destructiveHint', 'openWorldHint'] as const;
  const missing = hints.filter((hint) => typeof annotations[hint] !== 'boolean');
  if (missing.length > 0) yield `its annotations lack ${missing.join(', ')}. Set each to true or false.`;
}

function* diagnosticFields({ output = {} }: OperationEntry): Generator<string> {
  const names = subschemasOf(output).flatMap(({ schema }) => Object.keys(objectOf(schema.properties)));
  const found = new Set(names.filter((name) => /^((request|trace|correlation|session)[_-]?id|timestamp)$/i.test(name)));
  if (found.size > 0) yield `its output has ${[...found].join(', ')}. Remove what the user's request does not need.`;
}

function* missingDomain({ domain, _meta }: ViewDefinition): Generator<string> {
  if (domain === undefined && _meta?.['openai/widgetDomain'] === undefined)
    yield `it has no origin of its own. Set domain, or, if Claude must show it too, _meta: { 'openai/widgetDomain': 'https://…' }.`;
}

/** What ChatGPT's directory would reject. */
export function findingsForChatGpt(catalog: Catalog): Findings {
  const { name, includeRequestIds = true, openaiAppsChallenge } = catalog.app;
  const ids = `The app ${name}: its answers hold request ids or timestamps. Set includeRequestIds: false in defineApp.`;
  const domain = `The app ${name}: it does not answer the domain challenge. Unless something else on its domain does, set openaiAppsChallenge in defineApp to the token that OpenAI gives you.`;
  return {
    rejections: [
      ...(includeRequestIds ? [ids] : []),
      ...inTools(catalog, missingHints, contradictions),
      ...inViews(catalog, missingDomain),
    ],
    cautions: [...(openaiAppsChallenge === undefined ? [domain] : []), ...inTools(catalog, diagnosticFields)],
  };
}
