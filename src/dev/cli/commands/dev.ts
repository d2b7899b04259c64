import { Command, Option } from 'commander';
import { banner, readable } from '../dev-output.js';
import { entryOption, examples, portOption, repeated } from '../options.js';

interface Flags {
  readonly entry: string;
  readonly port: number;
  readonly data: string;
  readonly watch: boolean;
  readonly routeScopes: boolean;
  readonly allowOrigin?: readonly string[];
  readonly renameChallenge?: boolean;
  readonly verifyInFunction?: boolean;
  readonly allScopesAtSignIn: boolean;
  readonly freshInstances?: boolean;
  readonly raw?: boolean;
  readonly aws?: boolean;
}

async function dev(flags: Flags): Promise<void> {
  const { entry, port, watch, routeScopes, renameChallenge, freshInstances, allScopesAtSignIn } = flags;
  console.error(`Building ${entry}…`);
  if (flags.aws) console.error('The function has your AWS credentials: what its own clients do is real.');
  const { startLocal } = await import('../../local/service.js');
  const service = await startLocal({
    entry,
    port,
    dataDirectory: flags.data || '.gatehouse',
    watch,
    routeScopes,
    renameChallenge,
    freshInstances,
    envFile: '.env',
    awsIdentity: flags.aws,
    deployment: (_origin, url) => ({
      allowedOrigins: flags.allowOrigin,
      allScopesAtSignIn,
      verify: flags.verifyInFunction ? { audiences: [url] } : undefined,
    }),
    onOutput(line) {
      const shown = flags.raw ? line : readable(line);
      if (shown !== undefined) console.log(shown);
    },
  });
  // Ctrl-C under npm arrives twice: from the terminal, and passed on by npm.
  const stopped = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
  console.log(banner(service, await service.token({ tenant: service.hasTenants ? 'acme' : undefined })));
  await stopped;
  await service.close();
}

/** `gatehouse dev`. */
export function devCommand(): Command {
  return new Command('dev')
    .description('serve the real bundle on 127.0.0.1, behind a stand-in for API Gateway')
    .addOption(entryOption())
    .addOption(portOption())
    .addOption(new Option('--data <directory>', 'where data is kept').env('GATEHOUSE_DATA').default('.gatehouse'))
    .option('--no-watch', 'do not rebuild on change')
    .option('--raw', "print the function's logs and metrics as CloudWatch would get them")
    .option('--aws', 'give the function your AWS credentials and region, for its own SDK clients')
    .option('--allow-origin <origin>', 'let a browser call from this origin; may be repeated', repeated)
    .option('--all-scopes-at-sign-in', 'have clients ask for every scope when they first sign in', true)
    .option('--no-all-scopes-at-sign-in', 'have clients ask for the base scope, and step up for the others')
    .option('--verify-in-function', 'verify tokens in the function, with no authorizer on the routes')
    .option('--no-route-scopes', 'leave the base scope off the routes')
    .option('--rename-challenge', "rename the function's WWW-Authenticate header, as AWS may")
    .option('--fresh-instances', 'give every request a cold instance')
    .addHelpText('after', examples('dev', 'dev --port 4000 --allow-origin http://localhost:6274'))
    .action(dev);
}
