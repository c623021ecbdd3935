import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../core/errors.js';
import { findLines } from './find.js';
import { Jq } from './jq.js';
import { allOutputs, pageOfOutputs } from './jq-answers.js';
import type { Answer, Query } from './search.js';

/** A thread whose jq memory exceeds this is terminated, because that is the only way to free WebAssembly memory. */
const MAX_KEPT_BYTES = 64 * 2 ** 20;

let jq: Jq | undefined;

parentPort?.on('message', async ({ query, content }: { query: Query; content: Uint8Array }) => {
  const bytes = Buffer.from(content.buffer);
  const send = (answer: Answer): void => parentPort?.postMessage(answer);
  if (!query.jq) return send({ texts: findLines(bytes.toString(), query), isReusable: true });

  jq ??= await Jq.load();
  let said: { texts: string[] } | { mistake: string };
  try {
    said = { texts: (query.isWhole ? allOutputs : pageOfOutputs)(jq, bytes, query) };
  } catch (failure) {
    said = { mistake: messageOf(failure) };
  }
  const isReusable = jq.memoryBytes <= MAX_KEPT_BYTES;
  send({ ...said, isReusable });
  if (isReusable) jq.reset();
});
