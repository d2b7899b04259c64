import type { Catalog } from '../../../catalog/catalog.js';
import type { OperationEntry } from '../../../catalog/entry.js';
import type { ViewDefinition } from '../../../core/definitions/view.js';
import { inTools, inViews, type Findings } from './findings.js';
import { contradictions, mixedUses } from './tool-rules.js';

/** About the most of a result that Claude takes. */
const mostCharacters = 150_000;

function* missingAnnotations({ definition }: OperationEntry): Generator<string> {
  const { title, readOnlyHint, destructiveHint } = definition.annotations ?? {};
  if (!title?.trim())
    yield `it has no annotations.title. Add title: ${JSON.stringify(definition.title ?? 'A name for people')} to its annotations.`;
  if (readOnlyHint !== true && typeof destructiveHint !== 'boolean')
    yield 'it does not say whether it changes anything. Add readOnlyHint: true to its annotations, or else destructiveHint: true or false.';
}

function* foreignDomain({ domain }: ViewDefinition): Generator<string> {
  if (domain !== undefined && !domain.endsWith('.claudemcpcontent.com'))
    yield `Claude takes no domain but one under claudemcpcontent.com. Remove domain, and give ChatGPT its own in _meta: { 'openai/widgetDomain': … }.`;
}

/** What Claude's connector directory would reject. `defineApp` has already refused a tool name that is too long for it. */
export function findingsForClaude(catalog: Catalog): Findings {
  const { resultCharacters = Infinity } = catalog.limits;
  const size = `Claude takes about ${mostCharacters} characters of a result. If a tool can give more, set limits: { resultCharacters: 15_000 } in defineApp.`;
  return {
    rejections: [
      ...inTools(catalog, missingAnnotations, contradictions, mixedUses),
      ...inViews(catalog, foreignDomain),
    ],
    cautions: resultCharacters > mostCharacters ? [size] : [],
  };
}
