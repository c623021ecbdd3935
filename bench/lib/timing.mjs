const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);

/** The median of numbers. For objects, the median of each property. */
export function median(values) {
  if (typeof values[0] !== 'object') return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
  return Object.fromEntries(Object.keys(values[0]).map((key) => [key, median(values.map((value) => value[key]))]));
}

export async function timed(work) {
  const startedAt = performance.now();
  const value = await work();
  return { value, milliseconds: performance.now() - startedAt };
}

/** Measures each contender in turn, round after round, so that drift affects all equally. Returns the medians. */
export async function inTurns(contenders, measure = (run) => run()) {
  const samples = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, contender] of Object.entries(contenders)) samples[name].push(await measure(contender));
  }
  return Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, median(values)]));
}

/** Measures the time from a server's launch until `ask` resolves, and then stops the server. */
export async function launchToAnswer(starting, ask) {
  const server = await starting;
  const answer = await ask(server);
  const measured = { answer, milliseconds: performance.now() - server.launchedAt, megabytes: server.peakMegabytes() };
  await server.stop();
  return measured;
}
