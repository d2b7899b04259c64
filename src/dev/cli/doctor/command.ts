import { Command, Option } from 'commander';
import { examples } from '../options.js';
import type { DoctorOptions } from './diagnose.js';
import { printable } from './report.js';

/** `gatehouse doctor`. */
export function doctorCommand(): Command {
  return new Command('doctor')
    .description("follow a client's sign-in against a service, and say what is wrong")
    .argument('<url>', 'the MCP URL, exactly as clients are given it')
    .addOption(new Option('--token <token>', 'an access token; it is sent only to <url>').env('GATEHOUSE_TOKEN'))
    .option('--origin <origin>', 'the origin of a client that runs in a browser')
    .option('--step-up <tool>', 'call this tool, for which the token lacks a scope, to see the challenge')
    .option('--gateway <url>', "behind a firewall: the API's own address, which must refuse requests")
    .option('--json', 'print the findings as JSON')
    .addHelpText(
      'after',
      examples('doctor https://mcp.example.com/mcp', 'doctor http://127.0.0.1:3000/mcp --token "$(npm run -s token)"'),
    )
    .action(async (url: string, { json, ...options }: DoctorOptions & { readonly json?: boolean }) => {
      const { diagnose } = await import('./diagnose.js');
      const findings = await diagnose(url, options);
      const ok = findings.every(({ status }) => status !== 'fail');
      process.stdout.write(json ? `${JSON.stringify({ ok, findings }, null, 2)}\n` : printable(findings));
      if (!ok) process.exitCode = 1;
    });
}
