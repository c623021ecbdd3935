import { spawn } from 'node:child_process';
import { logInTo, logOutOf } from '../gateway/login.js';
import { print, printJson } from './process.js';
import { type CommonOptions, readConfig } from './project.js';

const OPENERS: Record<string, string[]> = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] };

export async function login(name: string, options: CommonOptions): Promise<void> {
  await logInTo(name, await readConfig(options), (page) => {
    console.error(`To sign in to "${name}", open this page in a browser on this machine:\n${page}`);
    if (process.stderr.isTTY) openInBrowser(page);
  });
  if (options.json) printJson({ success: true, data: { name } });
  else print(`Signed in to "${name}".`);
}

export async function logout(name: string, options: CommonOptions): Promise<void> {
  const revoked = await logOutOf(name, await readConfig(options));
  if (options.json) printJson({ success: true, data: { name, revoked } });
  else
    print(`Signed out of "${name}".${revoked ? '' : ' Its tokens could not be revoked, so end the access there too.'}`);
}

/** The address has been printed, so a machine with no browser is no failure. */
function openInBrowser(page: string): void {
  const [program = 'xdg-open', ...args] = OPENERS[process.platform] ?? [];
  spawn(program, [...args, page], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}
