#!/usr/bin/env node
import { Argument, Command, CommanderError, InvalidArgumentError } from 'commander';
import { messageOf, ToolError } from '../core/errors.js';
import { VERSION } from '../platform/version.js';
import { exit, printJson } from './process.js';

const MOST_LINES = 1_000_000;

const program = new Command('toolyard')
  .description('A tool gateway for AI agents: define a tool once, serve it over MCP, REST and plain calls.')
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError('Add --help to see what it takes.');

function command(name: string, description: string, parent = program): Command {
  return parent
    .command(name)
    .description(description)
    .option('-c, --config <file>', 'the configuration (default: toolyard.yaml in this folder)')
    .option('--json', 'print JSON, for a script');
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...new Set([...earlier, value])];
}

/** Commander would keep the last value, and drop the others without a word. */
function refuseRepeatedOptions(parent: Command): void {
  for (const option of parent.options.filter(({ required, parseArg }) => required && parseArg !== collect)) {
    let count = 0;
    parent.on(`option:${option.name()}`, () => {
      if (++count > 1) parent.error(`error: ${option.long} takes one value, and was given more than once.`);
    });
  }
  parent.commands.forEach(refuseRepeatedOptions);
}

// Each command loads only its own code.
command('init', 'write a configuration and a first tool, or a connector and its test')
  .addArgument(new Argument('[kind]', 'what to write instead of a first tool').choices(['connector']))
  .argument('[name]', "the connector's name")
  .action(async (kind, name, options) => (await import('./init.js')).init(kind, name, options));

command('serve', 'serve MCP and REST over HTTP')
  .option('--host <address>', 'the address to listen on')
  .option('-p, --port <number>', 'the port to listen on; 0 takes any free one', wholeNumber(0, 65535))
  .option('-w, --watch', 'reload when a module or the configuration changes')
  .action(async (options) => (await import('./serve.js')).serve(options));

command('stdio', 'serve MCP to the client that started this process')
  .option('-w, --watch', 'reload when a module or the configuration changes')
  .action(async (options) => (await import('./stdio.js')).stdio(options));

command('list', 'list the tools')
  .option('--role <name>', 'only what this role may use; repeat it for several', collect)
  .action(async (options) => (await import('./list.js')).list(options));

command('search', 'find tools by what they do')
  .argument('<words...>', 'what you want to do')
  .option('-n, --limit <number>', 'how many at most', wholeNumber(1, MOST_LINES), 10)
  .action(async (words, options) => (await import('./list.js')).search(words, options));

command('call', 'call a tool and print its result')
  .argument('<name>', "the tool's name")
  .argument('[input]', 'the input as JSON, or - to read it from stdin', '{}')
  .action(async (name, input, options) => (await import('./call.js')).call(name, input, options));

command('types', 'write TypeScript declarations for every tool')
  .argument('[file]', 'where to write them (default: toolyard.d.ts beside the configuration)')
  .action(async (file, options) => (await import('./types.js')).types(file, options));

command('calls', 'show the audit log')
  .option('--caller <name>', "only this caller's")
  .option('--name <pattern>', 'only these tools, resources or prompts; * is a wildcard')
  .option('--source <name>', "only this source's")
  .option('--outcome <code>', 'only OK, or one error code')
  .option('--failed', 'only failures and refusals')
  .option('--since <time>', 'a duration such as 15m, or an ISO time')
  .option('-n, --limit <number>', 'how many of the newest', wholeNumber(0, MOST_LINES), 50)
  .option('-f, --follow', 'go on with new entries')
  .option('--by <group>', 'sum up use by caller, tool or source')
  .action(async (options) => (await import('./calls.js')).calls(options));

command('doctor', 'check each source, and say what is wrong').action(async (options) =>
  (await import('./doctor.js')).doctor(options),
);

command('lock', 'write toolyard.lock, which holds back imported tools that are new or changed')
  .option('--check', 'write nothing; show the difference, and exit with 1 if there is one')
  .action(async (options) => (await import('./lock.js')).lock(options));

command('login', 'sign in to an MCP server in the browser')
  .argument('<name>', "the server's name in `mcpServers`")
  .action(async (name, options) => (await import('./login.js')).login(name, options));

command('logout', "forget and revoke an MCP server's login")
  .argument('<name>', "the server's name in `mcpServers`")
  .action(async (name, options) => (await import('./login.js')).logout(name, options));

const keys = program.command('keys').description('manage the API keys in the store');

command('create', 'make a key, and show it once', keys)
  .argument('<name>', 'who holds it')
  .requiredOption('--role <name>', 'what it may use: admin, or one of `auth.roles`; repeat it for several', collect)
  .option('--expires <duration>', 'how long it works, or never', '90d')
  .action(async (name, options) => (await import('./keys.js')).create(name, options));

command('list', 'list the keys', keys).action(async (options) => (await import('./keys.js')).list(options));

command('update', "replace a key's roles, and keep the key", keys)
  .argument('<name>', 'who holds it')
  .requiredOption('--role <name>', 'a role that it has from now on; repeat it for several', collect)
  .action(async (name, options) => (await import('./keys.js')).update(name, options));

command('revoke', 'stop a key from working', keys)
  .argument('<name>', 'who holds it')
  .action(async (name, options) => (await import('./keys.js')).revoke(name, options));

const approvals = program.command('approvals').description('decide the calls that wait for approval');

command('list', 'list the calls that wait, with their arguments', approvals).action(async (options) =>
  (await import('./approvals.js')).list(options),
);

for (const verdict of ['approve', 'deny'] as const) {
  command(verdict, verdict === 'approve' ? 'let a call run' : 'refuse a call', approvals)
    .argument('<id>', "the call's id")
    .option('--reason <text>', 'why, for the caller and the audit log')
    .action(async (id, options) => (await import('./approvals.js')).decide(id, verdict, options));
}

refuseRepeatedOptions(program);

try {
  await program.parseAsync();
} catch (failure) {
  // Commander has already printed its message. It also throws to end --help and --version.
  const fromCommander = failure instanceof CommanderError;
  process.exitCode = fromCommander ? failure.exitCode : 1;
  const { code, message } =
    failure instanceof ToolError ? failure : { code: 'COMMAND_FAILED', message: messageOf(failure) };
  const wantsJson = process.argv.includes('--json') && !process.argv.includes('stdio');
  if (wantsJson && process.exitCode) printJson({ success: false, error: { code, message } });
  if (!fromCommander) console.error(message);
}
await exit();
