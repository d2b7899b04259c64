import { Argument, Command, Option } from 'commander';
import { switchesApi } from '../../../features/switches/feature.js';
import { bodyOf } from '../../client/mcp.js';
import { isArray, objectOf, type JsonObject } from '../../../json/values.js';
import { switchKinds } from '../../../features/switches/store.js';
import { examples, notEmpty, portOption, serviceUrl } from '../options.js';
import { send } from '../post.js';
import { printable } from '../terminal.js';
import { localToken } from './token.js';

interface Flags {
  readonly port: number;
  readonly url?: string;
  readonly token?: string;
  readonly reason?: string;
}

/** The name goes in the query, where a gateway leaves a slash alone. */
function pathOf(kind: string, name: string): string {
  return `${switchesApi.path}/${kind}/-?name=${encodeURIComponent(name)}`;
}

async function request(flags: Flags, method: string, path: string = switchesApi.path): Promise<JsonObject> {
  const { url, token } = flags.url === undefined ? await localToken({ port: flags.port, operator: true }) : flags;
  if (url === undefined || !token)
    throw new Error("--url needs an operator's token. Set GATEHOUSE_TOKEN, or pass --token.");
  if (!/^[!-~]+$/.test(token)) throw new Error('The token holds a space or a line break. Give the token alone.');
  const target = new URL(path, url).href;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const body = method === 'PUT' ? JSON.stringify({ reason: flags.reason }) : undefined;
  const response = await send(method, target, headers, body);
  const answer = objectOf(bodyOf(response));
  if (response.status < 300) return answer;
  const advice =
    response.status === 404
      ? 'The service has no switches. Set operators in defineApp.'
      : `Use a token with an operator's role and the scope ${switchesApi.scope}.`;
  const detail = typeof answer.detail === 'string' ? answer.detail : response.status < 500 ? advice : 'Try again.';
  throw new Error(printable(`HTTP ${response.status}: ${detail}`));
}

function describe({ kind, name, reason, by, at }: JsonObject): string {
  const why = typeof reason === 'string' ? `: ${reason}` : '';
  return printable(`${String(kind)} ${String(name)} is off${why} (${String(by)}, ${String(at)})`);
}

async function whatIsOff(flags: Flags): Promise<string[]> {
  const { items } = await request(flags, 'GET');
  if (!isArray(items)) throw new Error('The answer is not a list of switches. Check --url.');
  return items.map((one) => describe(objectOf(one)));
}

async function list(flags: Flags): Promise<void> {
  console.log((await whatIsOff(flags)).join('\n') || 'Nothing is switched off.');
}

/** `gatehouse switch`. */
export function switchCommand(): Command {
  const command = new Command('switch')
    .description('list what is switched off in a running service, or switch something off or on')
    .addArgument(new Argument('[state]', 'without one, lists what is off').choices(['off', 'on']))
    .addArgument(new Argument('[kind]', 'what to switch').choices(switchKinds))
    .argument('[name]', 'its name or id', notEmpty)
    .option('--reason <text>', 'why it goes off; callers who are refused read it', notEmpty)
    .addOption(new Option('--url <url>', 'the MCP URL of a deployed service').argParser(serviceUrl))
    .addOption(new Option('--token <token>', "an operator's access token for --url").env('GATEHOUSE_TOKEN'))
    .addOption(portOption())
    .addHelpText(
      'after',
      examples(
        'switch',
        'switch off operation refunds.pay --reason "Payments are down"',
        'switch on tenant acme --url https://mcp.example.com/mcp --token "$TOKEN"',
      ),
    );
  return command.action(async (state: string | undefined, kind: string, name: string | undefined, flags: Flags) => {
    if (flags.url === undefined && command.getOptionValueSource('token') === 'cli')
      command.error('error: --token needs --url. The local service mints a token for each command.');
    if (state === undefined) return list(flags);
    if (name === undefined) return command.error(`error: name what to switch ${state}: switch ${state} <kind> <name>`);
    if (state === 'on') {
      await request(flags, 'DELETE', pathOf(kind, name));
      console.log(printable(`${kind} ${name} is on.`));
      // A misspelt name is on too, so the operator is shown what is still off.
      for (const line of await whatIsOff(flags)) console.log(line);
      return;
    }
    if (flags.reason === undefined) command.error('error: say why with --reason.');
    console.log(describe(await request(flags, 'PUT', pathOf(kind, name))));
  });
}
