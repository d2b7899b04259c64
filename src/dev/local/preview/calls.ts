import { createMcpClient, parameterHeaders, type McpClient } from '../../client/mcp.js';
import { randomId } from '../../../json/identifiers.js';
import { objectOf, quote, type JsonObject } from '../../../json/values.js';
import type { DeployedBuild } from '../deployed-build.js';
import type { MintOptions } from '../issuer/issuer.js';
import type { PreviewReply } from './browser/messages.js';

/** The MCP requests of the preview page. One that asks a question waits here for the page's answer. */
export interface PreviewCalls {
  start(caller: MintOptions, method: string, params: JsonObject): Promise<PreviewReply>;
  answer(id: string, answer: unknown): Promise<PreviewReply>;
}

type Respond = (reply: PreviewReply) => void;

/** A client whose every request goes through the gateway of the build that is current by then. */
function clientOf(current: () => DeployedBuild, caller: MintOptions): McpClient {
  return createMcpClient(async (headers, body) => {
    const { gateway, issuer, manifest } = current();
    const all = { ...headers, host: new URL(issuer.url).host, authorization: `Bearer ${await issuer.mint(caller)}` };
    const response = await gateway({
      method: 'POST',
      url: manifest.path,
      headers: Object.fromEntries(Object.entries(all).map(([name, value]) => [name.toLowerCase(), [value]])),
      body: Buffer.from(body),
    });
    const type = String(response.headers['content-type']);
    return { status: response.status, headers: { 'content-type': type }, body: response.body.toString() };
  });
}

async function perform(
  client: McpClient,
  method: string,
  params: JsonObject,
  answer: (key: string, request: JsonObject) => Promise<unknown>,
): Promise<unknown> {
  if (method === 'resources/read') return client.request(method, params, { answer });
  const tools = await client.list('tools/list', 'tools');
  if (method === 'tools/list') return { tools };
  if (method !== 'tools/call') throw new Error(`The preview does not send ${quote(method)}.`);
  const schema = objectOf(tools.find(({ name }) => name === params.name)?.inputSchema);
  return client.request(method, params, { answer, headers: parameterHeaders(schema, params.arguments) });
}

/** Makes the page's requests as a client would: with a token, through the gateway, following any task to its end. */
export function createPreviewCalls(current: () => DeployedBuild): PreviewCalls {
  const waiting = new Map<string, (answer: unknown, respond: Respond) => void>();
  return {
    start: (caller, method, params) =>
      new Promise((first) => {
        // Each question ends one of the page's HTTP requests, and its answer begins the next.
        let respond: Respond = first;
        const ask = (_key: string, request: JsonObject): Promise<unknown> =>
          new Promise((answered) => {
            const id = randomId();
            waiting.set(id, (answer, next) => {
              respond = next;
              answered(answer);
            });
            respond({ question: { id, method: String(request.method), params: objectOf(request.params) } });
          });
        perform(clientOf(current, caller), method, params, ask).then(
          (result) => respond({ result }),
          (error: unknown) => respond({ error: (error as Error).message }),
        );
      }),
    answer: (id, answer) =>
      new Promise((respond) => {
        const resume = waiting.get(id);
        waiting.delete(id);
        if (resume) resume(answer, respond);
        else respond({ error: 'That question is no longer open. Call the tool again.' });
      }),
  };
}
