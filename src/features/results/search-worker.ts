import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../../core/errors.js';
import { requirePackage } from '../../core/require-package.js';
import { findLines } from './find.js';
import type { Answer, Query } from './search.js';
import { cut } from './shape.js';

/** Of the WebAssembly builds of jq, only this one has the memory for a result of 50 MB. */
interface Jq {
  raw(input: string, program: string, flags: string[]): string | undefined;
}

const MAX_OUTPUTS = 10_000;

const { query, content } = workerData as { query: Query; content: Uint8Array };
const text = Buffer.from(content.buffer).toString();

/** jq runs as WebAssembly, with a file system and an environment of its own that hold nothing of ours. */
async function runJq(filter: string): Promise<Answer> {
  // That environment would otherwise name this file.
  process.argv.splice(1);
  const { raw } = await requirePackage<Promise<Jq>>('jq-web');
  const program = `def env: {}; {} as $ENV | limit(${MAX_OUTPUTS + 1}; ${filter}\n)`;
  const stdout = raw(text, program, query.isJson ? ['-c', '-r'] : ['-c', '-r', '-R', '-s']) ?? '';
  const shown = cut(stdout, query.maxBytes);
  const isCut = shown !== stdout || stdout.split('\n').length > MAX_OUTPUTS;
  return {
    texts: isCut
      ? [shown, 'The answer is cut here. Narrow the filter, or slice it.']
      : [shown || 'The filter gave nothing.'],
  };
}

parentPort?.postMessage(
  query.jq
    ? await runJq(query.jq).catch(
        (failure): Answer => ({ mistake: `jq failed: ${cut(failure.stderr ?? messageOf(failure), 1000)}` }),
      )
    : { texts: findLines(text, query) },
);
