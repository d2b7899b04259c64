import type { Runtime } from '../pipeline/runtime.js';
import type { HttpResponse } from '../wire/http.js';
import { htmlPage, markup } from './html.js';

/** The page at `/`: what this service is, and how to add it to a client. It is public, so it names no operation. */
export function homePage({ catalog, deployment }: Runtime): HttpResponse {
  const { name, title = name, description } = catalog.app;
  const { origin, documentationUrl } = deployment;
  const url = origin + catalog.path;
  const settings = JSON.stringify({ mcpServers: { [name]: { type: 'http', url } } }, null, 2);
  const content = markup`${description !== undefined && markup`<p>${description}</p>`}
<p>You use this service from an AI assistant or another MCP client, not from a browser.</p>
<h2>Add it to your client</h2>
<p>In the client's settings, add a connector or a remote MCP server with this URL:</p>
<pre>${url}</pre>
<p>If the client has a settings file, the entry usually looks like this:</p>
<pre>${settings}</pre>
<p>The client then has you sign in. If it asks for a client id, get one from whoever runs this service.</p>
${documentationUrl !== undefined && markup`<p><a href="${documentationUrl}">Documentation</a></p>`}`;
  return htmlPage({ service: 'MCP server', title }, content);
}
