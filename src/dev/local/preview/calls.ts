import { pendingCallTools } from '../../../catalog/pending-calls.js';
import { approvalPages } from '../../../features/approvals/id.js';
import { createMcpClient, parameterHeaders, type ExchangeOptions, type McpClient } from '../../client/mcp.js';
import { randomId } from '../../../json/identifiers.js';
import { objectOf, quote, type JsonObject } from '../../../json/values.js';
import type { DeployedBuild } from '../deployed-build.js';
import type { MintOptions } from '../issuer/issuer.js';
import type { PreviewPending, PreviewReply } from './browser/messages.js';

/**
 * The MCP requests of the preview page. One that asks a question waits here for the page's answer. A task is followed
 * here and polled by the page, as a browser has only six connections to hold.
 */
export interface PreviewCalls {
  start(caller: MintOptions, method: string, params: JsonObject): Promise<PreviewReply>;
  answer(id: string, answer: unknown): Promise<PreviewReply>;
  poll(id: string): PreviewReply;
  /** Whether the call was stopped. If so, `poll` soon says that. */
  cancel(id: string): Promise<boolean>;
}

/** A request whose end the page has not yet heard. */
interface OpenCall {
  readonly client: McpClient;
  runId?: unknown;
  /** The page of the latest question, if that was accepted and is answered on a page. */
  link?: PreviewPending['link'];
  latest?: PreviewReply;
  /** Ends the page's HTTP request, if one waits. */
  respond?: (reply: PreviewReply) => void;
  resume?: (answer: unknown) => void;
}

const gone = { error: 'That call is no longer open. Call the tool again.' };

const answerAt = (url: unknown): PreviewPending['link'] =>
  typeof url === 'string' && /^https?:/.test(url) ? { href: url, label: 'Open the question' } : undefined;

/** The inbox, if a task's `statusMessage` says that it waits for an approval. */
const approveAt = (message: unknown): PreviewPending['link'] =>
  String(message).startsWith("Waiting for a second person's approval")
    ? { href: approvalPages.inbox, label: 'Open approvals' }
    : undefined;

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
  options: ExchangeOptions,
): Promise<unknown> {
  if (method === 'resources/read') return client.request(method, params, options);
  const tools = await client.list('tools/list', 'tools');
  if (method === 'tools/list') return { tools };
  if (method !== 'tools/call') throw new Error(`The preview does not send ${quote(method)}.`);
  const schema = objectOf(tools.find(({ name }) => name === params.name)?.inputSchema);
  return client.request(method, params, { ...options, headers: parameterHeaders(schema, params.arguments) });
}

/** Makes the page's requests as a client would: with a token, through the gateway, following any task to its end. */
export function createPreviewCalls(current: () => DeployedBuild): PreviewCalls {
  const calls = new Map<string, OpenCall>();

  /** Gives the page a reply. After a result or an error it asks no more. */
  function handOver(id: string, reply: PreviewReply): PreviewReply {
    if ('result' in reply || 'error' in reply) calls.delete(id);
    return reply;
  }

  async function nextReply(id: string, call: OpenCall): Promise<PreviewReply> {
    return handOver(id, await new Promise((respond) => (call.respond = respond)));
  }

  return {
    start(caller, method, params) {
      const id = randomId();
      const call: OpenCall = { client: clientOf(current, caller) };
      const report = (reply: PreviewReply): void => {
        call.latest = reply;
        call.respond?.(reply);
      };
      const reportPending = (runId: unknown, message: unknown, link = call.link): void => {
        call.runId = runId;
        report({ pending: { id, progress: typeof message === 'string' ? message : 'Working…', link } });
      };
      const answer = async (_key: string, request: JsonObject): Promise<unknown> => {
        const asked = objectOf(request.params);
        const given = await new Promise((resume) => {
          call.resume = resume;
          report({ question: { id, method: String(request.method), params: asked } });
        });
        call.link = objectOf(given).action === 'accept' ? answerAt(asked.url) : undefined;
        // A call that is no task now waits for that page in silence. Only the link's ticket, `owner.run.token`, names its run.
        if (call.link) reportPending(call.runId ?? call.link.href.split('.').at(-2), 'Waiting for an answer.');
        return given;
      };
      calls.set(id, call);
      perform(call.client, method, params, {
        answer,
        onTask: ({ taskId, statusMessage }) => reportPending(taskId, statusMessage, approveAt(statusMessage)),
        onPending: ({ id: runId, progress, link }) => reportPending(runId, progress, answerAt(link)),
      }).then(
        (result) => report({ result }),
        (error: unknown) => report({ error: (error as Error).message }),
      );
      return nextReply(id, call);
    },
    async answer(id, answer) {
      const call = calls.get(id);
      if (!call?.resume) return gone;
      call.resume(answer);
      call.resume = undefined;
      return nextReply(id, call);
    },
    poll: (id) => handOver(id, calls.get(id)?.latest ?? gone),
    async cancel(id) {
      const call = calls.get(id);
      const told = await call?.client.request('tools/call', {
        name: pendingCallTools.cancel,
        arguments: { id: call.runId },
      });
      return objectOf(told?.structuredContent).status === 'cancelled';
    },
  };
}
