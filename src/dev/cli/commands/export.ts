import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Argument, Command, Option } from 'commander';
import { moduleSwitches } from '../../../aws/environment.js';
import { checkOrigin } from '../../../core/deployment.js';
import { objectOf, throughJson, type JsonObject } from '../../../json/values.js';
import { changesBetween } from '../contract-changes.js';
import type { ContractName } from '../contracts.js';
import { printingAside } from '../imported-app.js';
import { entryOption, examples, notEmpty } from '../options.js';
import { risksBetween, runsMember, storedWorkOf } from '../runs-in-flight.js';

interface Flags {
  readonly entry: string;
  readonly out?: string;
  readonly check?: string;
  readonly origin?: string;
  readonly issuer?: string;
  readonly scopePrefix?: string;
}

const names: readonly ContractName[] = ['openrpc', 'openapi', 'tools', 'resources', 'prompts', 'events'];

async function currentContract(name: ContractName, flags: Flags): Promise<JsonObject> {
  if (flags.origin !== undefined) checkOrigin(flags.origin);
  const [{ loadApp }, { catalogOf }, { contractOf }, { addedToolsOf }] = await Promise.all([
    import('../../bundle/load.js'),
    import('../../../app.js'),
    import('../contracts.js'),
    import('../../../surfaces/mcp/methods/added-tools.js'),
  ]);
  const catalog = catalogOf(await printingAside(() => loadApp(flags.entry)), moduleSwitches(process.env));
  if (name === 'openrpc' && catalog.rpcPath === undefined)
    console.error('The contract has no methods. Set rpc: true on the app.');
  if (name === 'openapi' && !catalog.operations.some(({ rest }) => rest))
    console.error('The contract has no paths. Set rest on an operation.');
  const storedWork = ['tools', 'openrpc', 'openapi'].includes(name) ? storedWorkOf(catalog) : undefined;
  return {
    ...contractOf(name, catalog, { ...flags, addedTools: await addedToolsOf(catalog) }),
    ...(storedWork && { [runsMember]: throughJson(storedWork) }),
  };
}

async function writeContract(name: ContractName, flags: Flags): Promise<void> {
  const text = JSON.stringify(await currentContract(name, flags), null, 2);
  if (flags.out === undefined) {
    console.log(text);
    return;
  }
  await mkdir(dirname(flags.out), { recursive: true });
  await writeFile(flags.out, `${text}\n`);
}

async function checkContract(file: string, given: ContractName | undefined, flags: Flags): Promise<void> {
  const advice = `Write it with gatehouse export ${given ?? '<contract>'} --out ${file}`;
  const saved = await readFile(file, 'utf8')
    .then((text) => objectOf(JSON.parse(text.trimStart())))
    .catch((error: unknown) => {
      const cause = error instanceof SyntaxError ? 'is not JSON' : `cannot be read (${String(objectOf(error).code)})`;
      throw new Error(`${file} ${cause}. ${advice}`, { cause: error });
    });
  const name = (given ? [given] : names).find((candidate) => candidate in saved);
  if (!name) throw new Error(`${file} holds no ${given ? `${given} ` : ''}contract. ${advice}`);
  const { [runsMember]: savedWork, ...before } = saved;
  const { [runsMember]: work, ...now } = await currentContract(name, flags);
  const renewal = `run gatehouse export ${name} with --out ${file} in place of --check.`;
  if (work && !savedWork) console.error(`${file} says nothing of runs in flight. To have those checked, ${renewal}`);
  const risks = [...risksBetween(savedWork, work)];
  const changes = changesBetween(before, now);
  // A harmless change to what runs depend on must be saved too, or the next check would start from a stale file.
  if (savedWork && changes.length + risks.length === 0)
    changes.push(...changesBetween({ [runsMember]: savedWork }, { [runsMember]: work }));
  if (changes.length + risks.length === 0) {
    console.error(`The ${name} contract is as in ${file}.`);
    return;
  }
  const listed = (lines: readonly string[]): string => lines.map((line) => `  ${line}\n`).join('');
  const warning = risks.length > 0 ? `This would fail runs in flight:\n${listed(risks)}` : '';
  throw new Error(
    `The ${name} contract differs from ${file}:\n${listed(changes)}${warning}If that is meant, ${renewal}`,
  );
}

/** `gatehouse export`. */
export function exportCommand(): Command {
  return new Command('export')
    .description("print one of the app's contracts as JSON, or check it against a file")
    .addArgument(new Argument('[contract]', 'for JSON-RPC, REST or MCP; --check reads it from the file').choices(names))
    .addOption(entryOption())
    .option('--out <file>', 'write it to a file')
    .addOption(new Option('--check <file>', 'fail if it differs from this file').argParser(notEmpty).conflicts('out'))
    .option('--origin <origin>', 'openapi: where the service is deployed')
    .option('--issuer <url>', 'openapi: where callers sign in')
    .option('--scope-prefix <prefix>', 'openapi: what the issuer puts before a scope')
    .addHelpText(
      'after',
      examples(
        'export tools --out tools.json',
        'export --check tools.json',
        'export openapi --origin https://mcp.example.com --out openapi.json',
      ),
    )
    .action((name: ContractName | undefined, flags: Flags, command: Command) => {
      if (flags.check !== undefined) return checkContract(flags.check, name, flags);
      return name ? writeContract(name, flags) : command.error(`error: name a contract: ${names.join(', ')}`);
    });
}
