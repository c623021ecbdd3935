import { median, timed } from '../lib/timing.mjs';

const SECONDS = Number(process.env.BENCH_SECONDS ?? 0.4);
const LEAST_CALLS = 3;

/**
 * The milliseconds that a caller waits, with one call at a time: the mean over the inputs of each one's median.
 * `client.prepare(request)` gives the function that is timed, and `client.read` the data in its answer. Every answer is
 * checked, off the clock. `isCold` says that the process has not served this interface before.
 */
export async function timeCell(client, feature, amount, isCold) {
  const ask = async (request) => client.read(await client.prepare(request)());
  const calls = [];
  for (let index = 0; index < feature.inputs; index++) {
    const request = await feature.request(amount, index, ask);
    calls.push({ send: client.prepare(request), check: request.check });
  }

  async function run(seconds, leastCalls) {
    const samples = calls.map(() => []);
    const endsAt = performance.now() + seconds * 1000;
    for (let count = 0; count < leastCalls || performance.now() < endsAt; count += calls.length) {
      for (const [index, { send, check }] of calls.entries()) {
        const { value, milliseconds } = await timed(send);
        check(client.read(value));
        samples[index].push(milliseconds);
      }
    }
    return samples.reduce((sum, each) => sum + median(each), 0) / samples.length;
  }

  // The first call may wait for a source to start, and the code is only warm well after that.
  if (isCold) await run(0, 1);
  await run(isCold ? SECONDS * 1.5 : SECONDS / 4, 1);
  return run(SECONDS, LEAST_CALLS);
}

/** The median of a few runs of a command, which has nothing to warm up. */
export async function timeRuns(client, feature, amount) {
  const samples = [];
  for (let index = 0; index < LEAST_CALLS; index++) {
    const request = await feature.request(amount, index);
    const { value, milliseconds } = await timed(client.prepare(request));
    request.check(client.read(value));
    samples.push(milliseconds);
  }
  return median(samples);
}

/** The data of an MCP result, which a tool may give on any interface. */
export function dataOfResult(result) {
  if (result.isError) throw new Error(JSON.stringify(result));
  return result.structuredContent ?? result.content?.[0].text ?? result;
}

export function dataOfEnvelope({ success, data, error }) {
  if (!success) throw new Error(JSON.stringify(error));
  return dataOfResult(data);
}
