import { setTimeout as sleep } from 'node:timers/promises';
import { Command, InvalidArgumentError } from 'commander';
import { createMcpClient, McpFailure, parameterHeaders } from '../../client/mcp.js';
import { isArray, objectOf, type JsonObject } from '../../../json/values.js';
import { rpcCodes } from '../../../wire/rpc-error.js';
import { connect, printListing } from './call.js';
import { explained } from '../failure.js';
import { examples, jsonObject } from '../options.js';
import { printable } from '../terminal.js';
import { withServiceOptions, type CallerFlags } from './token.js';

interface Flags extends CallerFlags {
  readonly url?: string;
  readonly token?: string;
  readonly cursor?: string;
  readonly count?: number;
}

/** Someone is watching, so this is shorter than what the service suggests to agents. */
const pollMs = 1000;

function positive(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number above 0.');
}

async function follow(event: JsonObject, input: JsonObject, flags: Flags): Promise<void> {
  const headers = parameterHeaders(objectOf(event.inputSchema), input);
  let { cursor, count: left = Infinity } = flags;
  const sayCursor = (): void => console.error(printable(`Go on with --cursor ${String(cursor)}`));
  for (let isFirst = true; left > 0; isFirst = false) {
    const params = { name: event.name, arguments: input, cursor, maxEvents: Math.min(left, 100) };
    // A local token would expire in a long watch, so each poll gets a new one.
    const polled = await connect(flags)
      .then((send) => createMcpClient(send).request('events/poll', params, { headers }))
      .catch((error: unknown) => {
        // A watch outlasts a deployed service's token, or meets a switch. Its cursor lets the next one miss nothing.
        if (!isFirst) sayCursor();
        throw error;
      });
    const events = isArray(polled.events) ? polled.events : [];
    if (isFirst)
      console.error(printable(`Following ${String(event.name)} from --cursor ${cursor ?? String(polled.cursor)}`));
    if (polled.truncated) console.error('Some events may have been missed: they are no longer kept.');
    for (const one of events) console.log(JSON.stringify(one));
    cursor = String(polled.cursor);
    left -= events.length;
    if (left > 0 && !polled.hasMore) await sleep(pollMs);
  }
  sayCursor();
}

async function listOrFollow(name: string | undefined, input: JsonObject, flags: Flags): Promise<void> {
  const listed = await createMcpClient(await connect(flags)).list('events/list', 'events');
  if (name !== undefined) return follow(listed.find((one) => one.name === name) ?? { name }, input, flags);
  printListing(listed);
  if (flags.url === undefined && !flags.role?.length)
    console.error('An event that needs a role is listed only with --role <role>.');
}

function explain(error: unknown, flags: Flags): never {
  if (!(error instanceof McpFailure)) throw error;
  if (error.error.code === rpcCodes.methodNotFound) throw new Error('The service has no events. Add one to a module.');
  throw explained(error, flags);
}

/** `gatehouse events`. */
export function eventsCommand(): Command {
  const command = new Command('events')
    .description('list the events of a running service, or follow one and print each as a line of JSON')
    .argument('[event]', 'the event to follow; without one, lists them')
    .argument('[input]', 'its arguments, as a JSON object', jsonObject);
  return withServiceOptions(command)
    .option('--cursor <cursor>', 'start where an earlier command stood, and not now')
    .option('--count <number>', 'end after this many events', positive)
    .addHelpText(
      'after',
      examples(
        'events --role clerk',
        `events refunds.refunded '{"atLeast":5000}' --role clerk --tenant acme`,
        'events refunds.refunded --count 1 --url https://mcp.example.com/mcp --token "$TOKEN"',
      ),
    )
    .action((name: string | undefined, input: JsonObject | undefined, flags: Flags) => {
      if (flags.url === undefined && command.getOptionValueSource('token') === 'cli')
        command.error('error: --token needs --url. The local service mints a token for each poll.');
      return listOrFollow(name, input ?? {}, flags).catch((error: unknown) => explain(error, flags));
    });
}
