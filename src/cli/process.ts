// What the commands need from the process: a clean stdout, signals, and an exit that cuts nothing off.
import { closeSync } from 'node:fs';
import { Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { setFlagsFromString } from 'node:v8';
import { stringifyJson } from '../core/json.js';
import type { Logger } from '../core/logger.js';
import { STDERR, STDIN, STDOUT, withholdFromChildren } from './child-streams.js';

const writeToStdout = process.stdout.write.bind(process.stdout);

/** The real stdout, even after `reserveStdout`. */
export const output: Writable = new Writable({
  // Messages that pile up behind a slow write go out as one.
  writev: (chunks, done) => void writeToStdout(Buffer.concat(chunks.map(({ chunk }) => chunk)), done),
});

// A reader such as `head` may close the pipe early, which must not crash the process.
for (const stream of [output, process.stdout, process.stderr]) stream.on('error', () => {});

const terminals = [STDIN, STDOUT, STDERR].filter((descriptor) => isatty(descriptor));

/** The standard streams whose terminal has closed. */
export function hungUpStreams(): number[] {
  return terminals.filter((descriptor) => !isatty(descriptor));
}

/** Sends all other writes to stderr, so that a tool's `console.log` can't corrupt what a program reads. */
export function reserveStdout(): void {
  process.stdout.write = process.stderr.write.bind(process.stderr);
  withholdFromChildren(STDOUT, STDERR);
}

export function print(text: string): void {
  output.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(stringifyJson(value));
}

/** A tool's stray timer or promise must not take the other calls down with it. */
export function outliveStrayErrors(log: Logger): void {
  process.on('uncaughtException', (cause) => log.error('An error escaped from a tool.', cause));
}

/**
 * V8 can conclude from start-up that each call's objects live long, and then collects them late, at a high cost.
 * Call this once loading is done: changing a flag invalidates Node's code cache.
 */
export function tuneForShortCalls(): void {
  setFlagsFromString('--no-allocation-site-pretenuring');
  // Left alone, the heap grows to four times what is live before large messages are collected.
  setFlagsFromString('--heap-growing-percent=60');
}

/** Resolves on the first request to stop. A second one stops the process at once. */
export function stopRequested(alsoOn: readonly NodeJS.Signals[] = []): Promise<void> {
  return new Promise((resolve) => {
    let requestedAt: number | undefined;
    for (const signal of ['SIGINT', 'SIGTERM', ...alsoOn]) {
      process.on(signal, () => {
        requestedAt ??= performance.now();
        // Under npm, one Ctrl-C arrives twice: once from the terminal, and once forwarded by npm.
        if (performance.now() - requestedAt > 500) process.exit(1);
        resolve();
      });
    }
  });
}

/** Aborts on the first request to stop. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());
  return stop.signal;
}

/** Exits explicitly, because a module may keep a connection pool or a timer open. */
export async function exit(): Promise<never> {
  await Promise.all([output, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))));
  // Node aborts if it can't restore a terminal's settings.
  for (const descriptor of hungUpStreams()) closeSync(descriptor);
  process.exit();
}
