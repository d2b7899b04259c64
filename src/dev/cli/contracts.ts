import type { Catalog } from '../../catalog/catalog.js';
import type { Entry, OperationEntry } from '../../catalog/entry.js';
import { objectOf, throughJson, type JsonObject } from '../../json/values.js';
import { describePrompt } from '../../surfaces/mcp/methods/prompts.js';
import { describeResource } from '../../surfaces/mcp/methods/resources.js';
import { listedTool } from '../../surfaces/mcp/methods/added-tools.js';
import { versions } from '../../surfaces/mcp/versions.js';
import { openApiOf, type OpenApiOptions } from '../../surfaces/rest/openapi.js';
import { openRpcOf } from '../../surfaces/rpc/openrpc.js';
import { listingOf } from '../../schema/origins.js';

const [newest] = versions;

/** MCP's listing of a definition does not say who may use it, so the contract adds that, as OpenAPI and OpenRPC do. */
const rulesOf = ({ rule, rateLimit }: Entry): JsonObject => ({ 'x-access': rule, 'x-rate-limit': rateLimit });

/** A view's address changes with every edit of its files, so the contract has its name. */
const viewOf = ({ definition: { view, visibility } }: OperationEntry): JsonObject => ({
  'x-view': view?.definition.name,
  'x-visibility': visibility,
});

/** The roles that may decide each of a tool's approvals, by its name. */
function approversOf({ asks = {} }: OperationEntry): JsonObject {
  const approvals = Object.entries(asks).flatMap(([name, question]) =>
    'approval' in question ? [[name, question.approval.roles] as const] : [],
  );
  return approvals.length > 0 ? { 'x-approvers': Object.fromEntries(approvals) } : {};
}

/** `addedTools` are those of the app's features. */
type ContractOptions = OpenApiOptions & { readonly addedTools?: readonly OperationEntry[] };

const writers = {
  openrpc: (catalog) => openRpcOf(catalog),
  openapi: openApiOf,
  tools: (catalog, { addedTools = [] }) => ({
    tools: [...catalog.tools.values(), ...addedTools].map((entry) => ({
      ...listedTool(entry, newest, catalog),
      ...rulesOf(entry),
      ...viewOf(entry),
      ...approversOf(entry),
    })),
  }),
  resources: ({ resources }) => ({
    resources: resources.map((entry) => ({ ...describeResource(entry, newest), ...rulesOf(entry) })),
  }),
  prompts: ({ prompts }) => ({
    prompts: prompts.map((entry) => ({ ...describePrompt(entry, newest), ...rulesOf(entry) })),
  }),
  events: ({ entries }) => ({
    events: [...entries.values()]
      .filter((entry) => entry.kind === 'event')
      .map((entry) => ({
        name: entry.name,
        description: entry.definition.description,
        inputSchema: listingOf(entry.input),
        payloadSchema: listingOf(entry.payload),
        ...rulesOf(entry),
      })),
  }),
} satisfies Record<string, (catalog: Catalog, options: ContractOptions) => JsonObject>;

/** A contract's name, which is also a member at the root of its document. */
export type ContractName = keyof typeof writers;

/** One of an app's contracts, as JSON. */
export function contractOf(name: ContractName, catalog: Catalog, options: ContractOptions = {}): JsonObject {
  // OpenAPI has the base scope in its `security`.
  const baseScope = name === 'openapi' ? undefined : catalog.baseScope;
  return objectOf(throughJson({ ...writers[name](catalog, options), 'x-base-scope': baseScope }));
}
