import { createSocket } from 'node:dgram';
import { createAwsClient } from '../../src/aws/client/client.js';
import { dynamoDb } from '../../src/aws/dynamodb.js';
import { startDynamoDb } from '../../src/dev/local/dynamodb.js';
import { startService } from '../support/service.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { envelopeIn, mcpClient, modern } from '../support/mcp.js';

/** The page's fixture, with every MCP message, log line, trace and table request kept. Each request meets a new instance. */
export async function startPageService(options: Parameters<typeof startService>[0] = {}) {
  const database = await startDynamoDb();
  const proxy = await startFaultProxy(database.environment.AWS_ENDPOINT_URL_DYNAMODB);
  const traces: string[] = [];
  const daemon = createSocket('udp4', (packet) => traces.push(packet.toString()));
  await new Promise<void>((bound) => daemon.bind(0, '127.0.0.1', bound));
  const environment = {
    GATEHOUSE_LOCAL_DYNAMODB: proxy.url,
    LAMBDA_TASK_ROOT: '/var/task',
    AWS_XRAY_DAEMON_ADDRESS: `127.0.0.1:${daemon.address().port}`,
  };
  const service = await startService({
    entry: 'test/pages/page-service.ts',
    environment,
    freshInstances: true,
    ...options,
  });
  const messages: string[] = [];

  async function round(sub: string, name: string, params: object) {
    const client = mcpClient(await service.as({ sub }), modern, { elicitation: { url: {} } });
    const { body, result } = await client.send('tools/call', { name, ...params });
    messages.push(body);
    return result;
  }

  return {
    ...service,
    messages,
    traces,
    round,
    tableRequests: proxy.requests,
    async items() {
      const call = createAwsClient(dynamoDb, database.environment, AbortSignal.timeout(30_000));
      return JSON.stringify((await call('Scan', { TableName: database.environment.GATEHOUSE_TABLE })).Items);
    },
    /** Moves the deadline of a link's call into the past, and the end of its stored life by as much. */
    async lapse(link: string) {
      const call = createAwsClient(dynamoDb, database.environment, AbortSignal.timeout(30_000));
      const [owner, id] = link.split('/').at(-1)!.split('.');
      const TableName = database.environment.GATEHOUSE_TABLE;
      const Key = { pk: { S: `owner#${owner}` }, sk: { S: `run#${id}` } };
      const { Item }: any = await call('GetItem', { TableName, Key });
      const run = JSON.parse(Item.data.S);
      const answerBy = Date.now() - 1;
      Item.expiresAt.N = String(Number(Item.expiresAt.N) - (run.answerBy - answerBy));
      await call('PutItem', { TableName, Item: { ...Item, data: { S: JSON.stringify({ ...run, answerBy }) } } });
    },
    /** Calls the tool as `sub`. Gives the link, and the way to collect the tool's data afterwards. */
    async ask(sub: string, vendor = 'Acme', tool = 'keys_connect') {
      const { inputRequests, requestState } = await round(sub, tool, { arguments: { vendor } });
      const [id, request] = Object.entries<any>(inputRequests)[0]!;
      const inputResponses = { [id]: { action: 'accept' } };
      return {
        link: request.params.url as string,
        async finish() {
          return envelopeIn(await round(sub, tool, { arguments: { vendor }, requestState, inputResponses })).data;
        },
      };
    },
    async close() {
      await service.close();
      daemon.close();
      await proxy.close();
      await database.close();
    },
  };
}

export type PageService = Awaited<ReturnType<typeof startPageService>>;
