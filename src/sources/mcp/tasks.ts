// Waits for an upstream server's task to finish, so that the caller sees an ordinary call.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Call } from '../../core/call.js';
import { ToolError } from '../../core/errors.js';
import { isObject, type JsonObject } from '../../core/json.js';
import { RESERVED_PREFIX } from '../../platform/mcp-protocol.js';
import { withoutMetaKey } from './connection.js';
import { isSessionExpired, Unanswered, UpstreamRpcError } from './failures.js';
import { ask } from './questions.js';

const POLL_MS = { least: 100, usual: 1000, most: 10_000 };
/** The task keeps running when a poll gets no response, so polling is tried this many times in a row. */
const POLL_TRIES = 3;
const RELATED_TASK = `${RESERVED_PREFIX}related-task`;

/** Sends a request. Without `call`, the request is the gateway's own and can be sent after the call has stopped. */
type Send = (request: { method: string; params: JsonObject }, call?: Call) => Promise<JsonObject>;

export function isTask(value: unknown): value is JsonObject {
  return isObject(value) && typeof value.taskId === 'string';
}

/** In 2025-11-25, one long request delivers the questions and the result. Polling only reports progress. */
export function followLegacyTask(created: JsonObject, call: Call, send: Send): Promise<JsonObject> {
  const params = { taskId: created.taskId };
  return following(params, call, send, async (signal) => {
    const reportProgress = async (): Promise<void> => {
      for (let task = created, polls = 1; !signal.aborted; polls++) {
        report(task, polls, call);
        await pause(task.pollInterval, signal);
        task = await send({ method: 'tasks/get', params }).catch(() => task);
      }
    };
    reportProgress().catch(() => {});
    return withoutMetaKey(await send({ method: 'tasks/result', params }, call), RELATED_TASK);
  });
}

/**
 * In 2026-07-28, polling delivers everything. It continues while a question is open, because the task may end first.
 */
export function followModernTask(created: JsonObject, call: Call, send: Send): Promise<JsonObject> {
  const params = { taskId: created.taskId };
  return following(params, call, send, (signal) => {
    const asked = new Set<string>();
    const answer = async (key: string, question: unknown): Promise<void> => {
      asked.add(key);
      const inputResponses = { [key]: await ask(call, question, key) };
      await send({ method: 'tasks/update', params: { ...params, inputResponses } }, call);
    };
    const get = (tries: number): Promise<JsonObject> =>
      send({ method: 'tasks/get', params }, call).catch(async (thrown) => {
        if (!(thrown instanceof Unanswered) || tries === 1) throw thrown;
        await pause(undefined, signal);
        return get(tries - 1);
      });
    const poll = async (fail: (thrown: unknown) => void): Promise<JsonObject> => {
      for (let polls = 1; ; polls++) {
        const task = await get(POLL_TRIES);
        if (task.status !== 'working' && task.status !== 'input_required') return resultOf(task);
        report(task, polls, call);
        for (const [key, question] of Object.entries(isObject(task.inputRequests) ? task.inputRequests : {})) {
          if (!asked.has(key)) answer(key, question).catch(fail);
        }
        await pause(task.pollIntervalMs, signal);
      }
    };
    return new Promise((resolve, reject) => void poll(reject).then(resolve, reject));
  });
}

/** Runs `follow`, and cancels the task if that fails. The signal aborts when the result is no longer needed. */
async function following(
  params: JsonObject,
  call: Call,
  send: Send,
  follow: (signal: AbortSignal) => Promise<JsonObject>,
): Promise<JsonObject> {
  const over = new AbortController();
  try {
    return await follow(AbortSignal.any([call.signal, over.signal]));
  } catch (thrown) {
    send({ method: 'tasks/cancel', params }).catch(() => {});
    call.throwIfStopped();
    // Don't report an expired session, because the supervisor would then send the call a second time.
    if (isSessionExpired(thrown)) throw new Unanswered({ message: 'Its session ended while it ran the task.' });
    throw thrown;
  } finally {
    over.abort();
  }
}

function resultOf({ status, statusMessage, result, error }: JsonObject): JsonObject {
  if (status === 'completed' && isObject(result)) return result;
  if (isObject(error)) throw new UpstreamRpcError(error);
  const ending = status === 'cancelled' ? 'cancelled the task' : 'ended the task with no result';
  const reason = typeof statusMessage === 'string' ? ` ${statusMessage}` : '';
  throw new ToolError('UPSTREAM_ERROR', `The MCP server ${ending}.${reason}`);
}

function report({ statusMessage }: JsonObject, polls: number, call: Call): void {
  call.progress(polls, undefined, typeof statusMessage === 'string' ? statusMessage : undefined);
}

function pause(wantedMs: unknown, signal: AbortSignal): Promise<void> {
  const ms = typeof wantedMs === 'number' ? wantedMs : POLL_MS.usual;
  return sleep(Math.min(Math.max(ms, POLL_MS.least), POLL_MS.most), undefined, { signal });
}
