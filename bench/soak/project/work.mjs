// The tools that the local module and both MCP servers share.

// The set is global, because a reload evaluates this file again while earlier calls are still waiting.
globalThis.waitingMarks ??= new Set();
const waiting = globalThis.waitingMarks;

export const work = {
  async echo({ mark, steps = 0, bytes = 0 }, { progress }) {
    for (let step = 1; step <= steps; step++) {
      await progress(step, steps, mark);
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return { padding: 'x'.repeat(bytes), mark, pid: process.pid };
  },
  /** Ends only when it is cancelled. */
  async wait({ mark }, { progress, signal }) {
    waiting.add(mark);
    await progress(1, 2, mark);
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve));
    waiting.delete(mark);
    return { mark };
  },
  waits: ({ mark }) => ({ mark, waits: waiting.has(mark) }),
};

export const formFor = (message) => ({
  message,
  requestedSchema: { type: 'object', properties: { answer: { type: 'string' } } },
});
