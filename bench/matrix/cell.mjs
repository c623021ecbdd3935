import { median, timed } from '../lib/timing.mjs';

const SECONDS = Number(process.env.BENCH_SECONDS ?? 0.4);
const LEAST_CALLS = 3;

const askerOf = (client) => async (request) => client.read(await client.prepare(request)());

/** Returns `send`, which is timed, and `check`, which is not. A request with `steps` makes several calls. */
async function callOf(client, feature, amount, index) {
  const ask = askerOf(client);
  const request = await feature.request(amount, index, ask);
  if (request.steps) return { send: () => request.steps(ask), check: request.check };
  return { send: client.prepare(request), check: (answer) => request.check(client.read(answer)) };
}

/**
 * Measures how many milliseconds a caller waits, with one call at a time. The figure is the mean of each input's median.
 * `client.prepare(request)` returns the function that is timed, and `client.read` extracts the data from its answer.
 * `isCold` means that the process has not served this interface before.
 */
export async function timeCell(client, feature, amount, isCold) {
  const calls = [];
  for (let index = 0; index < feature.inputs; index++) calls.push(await callOf(client, feature, amount, index));

  async function run(seconds, leastCalls) {
    const samples = calls.map(() => []);
    const endsAt = performance.now() + seconds * 1000;
    for (let count = 0; count < leastCalls || performance.now() < endsAt; count += calls.length) {
      for (const [index, { send, check }] of calls.entries()) {
        const { value, milliseconds } = await timed(send);
        check(value);
        samples[index].push(milliseconds);
      }
    }
    return samples.reduce((sum, each) => sum + median(each), 0) / samples.length;
  }

  // The first call may wait for a source to start, and the JIT compiler needs many more calls after that.
  if (isCold) await run(0, 1);
  await run(isCold ? SECONDS * 1.5 : SECONDS / 4, 1);
  return run(SECONDS, LEAST_CALLS);
}

/** The median of a few runs of a command, which has nothing to warm up. */
export async function timeRuns(client, feature, amount) {
  const samples = [];
  for (let index = 0; index < LEAST_CALLS; index++) {
    const { send, check } = await callOf(client, feature, amount, index);
    const { value, milliseconds } = await timed(send);
    check(value);
    samples.push(milliseconds);
  }
  return median(samples);
}

export const mcpMessage = ({ list, tool, input }) =>
  list ? ['tools/list', {}] : ['tools/call', { name: tool, arguments: input }];

export function readMcp(answer) {
  const { result, error } = JSON.parse(answer);
  if (error) throw new Error(JSON.stringify(error));
  return dataOfResult(result);
}

/** Extracts the data from an MCP result. A tool can return such a result on any interface. */
export function dataOfResult(result) {
  if (result.isError) throw new Error(JSON.stringify(result));
  return result.structuredContent ?? result.content?.[0].text ?? result;
}

export function dataOfEnvelope({ success, data, error }) {
  if (!success) throw new Error(JSON.stringify(error));
  return dataOfResult(data);
}
