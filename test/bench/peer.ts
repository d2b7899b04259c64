import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { flush, idsOf, listed, observed } from './observed.js';
import { priorities, run, toolsOf } from './tools.js';

/** The official SDK as its guide has it, behind the least adapter that serves a gateway event. */
export function handlerFor(count: number) {
  // The SDK wants a new server for each request. Schemas are made once, and in zod, which starts sooner than its ajv.
  const tools = toolsOf(count).map(({ name, description, longest }) => ({
    name,
    description,
    inputSchema: z.strictObject({
      message: z.string().min(1).max(longest).describe('The text of the note.'),
      repeat: z.int().min(1).max(10).default(1).describe('How many times to add it.'),
      priority: z.enum(priorities).optional().describe('How urgent it is.'),
      tags: z.array(z.string()).max(20).optional().describe('Labels to find it by.'),
    }),
    outputSchema: z.strictObject({ message: z.string().max(longest), length: z.int() }),
  }));

  const mcp = createMcpHandler(({ authInfo }) => {
    const server = new McpServer({ name: 'bench', version: '1.0.0' });
    for (const { name, ...definition } of tools) {
      server.registerTool(name, definition, (input, context) =>
        observed(name, { ...authInfo?.extra, request_id: String(context.mcpReq.id) }, () => {
          const data = run(input);
          return { content: [{ type: 'text' as const, text: JSON.stringify(data) }], structuredContent: data };
        }),
      );
    }
    return server;
  });

  return async (event: any, context: any) => {
    const { claims } = event.requestContext.authorizer.jwt;
    const { headers, body, rawPath, requestContext } = event;
    const scopes = claims.scope.split(' ');
    const authInfo = { token: headers.authorization, clientId: claims.client_id, scopes, extra: idsOf(event, context) };
    // The body is handed over parsed, which spares the SDK a stream.
    const request = new Request(`https://${requestContext.domainName}${rawPath}`, { method: 'POST', headers });
    const response = await mcp.fetch(request, { authInfo, parsedBody: JSON.parse(body) });
    if (headers['mcp-method'] === 'tools/list') listed();
    const text = await response.text();
    await flush();
    return { statusCode: response.status, headers: Object.fromEntries(response.headers), body: text };
  };
}
