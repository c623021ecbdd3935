import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

export const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/** How long a server gets to exit after its stdin closes, and again after each signal. */
const GRACE_MS = 1000;
const POLL_MS = 10;

/** Kills the group if the gateway dies. Its stdin is a pipe from the gateway, which closes even after SIGKILL. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

const living = new Set<ProcessGroup>();

process.on('exit', () => {
  for (const group of living) group.kill();
});

/** A child process and its descendants. Signals go to the whole group, because `npx` and `sh -c` don't forward them. */
export class ProcessGroup {
  readonly #watchdog: ChildProcess | undefined;

  constructor(
    private readonly leader: ChildProcess,
    private readonly pid: number,
  ) {
    living.add(this);
    if (!HAS_PROCESS_GROUPS) return;
    this.#watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'toolyard-watchdog', String(pid)], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
      env: { PATH: process.env.PATH },
    });
    // A container may have no shell. The server is then left running only if the gateway gets SIGKILL.
    this.#watchdog.on('error', () => {});
  }

  /** Closes the leader's input, then sends the group SIGTERM, then SIGKILL. */
  async stop(): Promise<void> {
    this.leader.stdin?.end();
    await until(() => !this.#leaderRuns);
    if (this.#signal('SIGTERM')) await until(() => !this.#signal(0));
    this.kill();
    await until(() => !this.#leaderRuns);
  }

  kill(): void {
    this.#signal('SIGKILL');
    this.#watchdog?.kill('SIGKILL');
    living.delete(this);
  }

  get #leaderRuns(): boolean {
    return this.leader.exitCode === null && this.leader.signalCode === null;
  }

  /** Returns whether any process was still there to receive the signal. */
  #signal(signal: NodeJS.Signals | 0): boolean {
    if (!HAS_PROCESS_GROUPS) {
      if (signal && this.#leaderRuns)
        spawnSync('taskkill', ['/pid', String(this.pid), '/t', '/f'], { windowsHide: true });
      return this.#leaderRuns;
    }
    try {
      return process.kill(-this.pid, signal);
    } catch {
      return false;
    }
  }
}

async function until(isDone: () => boolean): Promise<void> {
  for (let waited = 0; waited < GRACE_MS && !isDone(); waited += POLL_MS) await sleep(POLL_MS);
}

/** The variables that a child inherits: paths, locale and network settings, but none of the gateway's secrets. */
const INHERITED = new RegExp(
  `^(?:${[
    'HOME|LOGNAME|PATH|SHELL|TERM|USER|TMPDIR|TZ|LANG|LC_[A-Z]+',
    'XDG_(?:CACHE|CONFIG|DATA|STATE)_HOME',
    '(?:HTTPS?|ALL|NO)_PROXY|NODE_USE_ENV_PROXY',
    'NODE_EXTRA_CA_CERTS|NODE_USE_SYSTEM_CA|SSL_CERT_(?:FILE|DIR)|(?:REQUESTS|CURL)_CA_BUNDLE',
    '(?:LOCAL)?APPDATA|COMSPEC|HOME(?:DRIVE|PATH)|PATHEXT|PROCESSOR_ARCHITECTURE|PROGRAM(?:DATA|FILES.*)',
    'SYSTEM(?:DRIVE|ROOT)|TE?MP|USER(?:NAME|PROFILE)|WINDIR',
  ].join('|')})$`,
  'i',
);

export function childEnvironment(own: Readonly<Record<string, string>> = {}): Record<string, string | undefined> {
  // Windows ignores case, so `PATH` must replace `Path`, not stand beside it.
  const fold = (name: string): string => (process.platform === 'win32' ? name.toUpperCase() : name);
  const replaced = new Set(Object.keys(own).map(fold));
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name) && !replaced.has(fold(name)));
  return { ...Object.fromEntries(inherited), ...own };
}
