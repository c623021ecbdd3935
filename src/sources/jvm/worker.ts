// The worker thread that reads one classpath. It handles requests in order.
import { on } from 'node:events';
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../core/errors.js';
import { Application } from './application.js';
import { Scanner } from './classpath/scanner.js';

export type Method = 'catalogue' | 'describe' | 'find';
export type WorkerQuestion = { method: Method; args: unknown[] };
export type WorkerAnswer = { answer: { skipped: string[] } } | { failure: string };

const scanner = new Scanner(workerData);
let application: Application | undefined;

async function reply({ method, args }: WorkerQuestion): Promise<WorkerAnswer> {
  try {
    const scan = await scanner.current();
    if (scan.classes.size === 0) {
      throw new Error(['No class is on the classpath. Is the application built?', ...scan.skipped.lines].join('\n'));
    }
    if (application?.scan !== scan) application = new Application(scan);
    return { answer: Reflect.apply(application[method], application, args) };
  } catch (thrown) {
    return { failure: messageOf(thrown) };
  }
}

if (parentPort) {
  for await (const [question] of on(parentPort, 'message')) parentPort.postMessage(await reply(question));
}
