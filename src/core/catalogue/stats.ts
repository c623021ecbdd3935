/** Where the time of a call to another service went, in milliseconds. */
export interface Timings {
  /** Finding the tool, access, limits, validation and hooks. */
  resolveMs: number;
  credentialsMs: number;
  executeMs: number;
}

export interface ToolStats {
  callCount: number;
  errorCount: number;
  /** Milliseconds. */
  avgDuration: number;
  lastCalled: Date | undefined;
  /** Averages, for a tool that calls another service. */
  timings?: Timings;
}

const PHASES = ['resolveMs', 'credentialsMs', 'executeMs'] as const;

export class StatsCounter {
  #calls = 0;
  #errors = 0;
  #totalMs = 0;
  #lastCalledAt = 0;
  #timedCalls = 0;
  readonly #timingTotals: Timings = { resolveMs: 0, credentialsMs: 0, executeMs: 0 };

  record(succeeded: boolean, durationMs: number, timings?: Timings): void {
    if (timings) {
      this.#timedCalls++;
      for (const phase of PHASES) this.#timingTotals[phase] += timings[phase];
    }
    this.#calls++;
    if (!succeeded) this.#errors++;
    this.#totalMs += durationMs;
    this.#lastCalledAt = Date.now();
  }

  snapshot(): ToolStats {
    const timings = { ...this.#timingTotals };
    for (const phase of PHASES) timings[phase] = roundMs(timings[phase] / this.#timedCalls);
    return {
      callCount: this.#calls,
      errorCount: this.#errors,
      avgDuration: this.#calls > 0 ? roundMs(this.#totalMs / this.#calls) : 0,
      lastCalled: this.#calls > 0 ? new Date(this.#lastCalledAt) : undefined,
      ...(this.#timedCalls > 0 && { timings }),
    };
  }
}

export function roundMs(milliseconds: number): number {
  return Math.round(milliseconds * 1000) / 1000;
}

export function statsByName(tools: readonly { name: string; stats: StatsCounter }[]): Record<string, ToolStats> {
  return Object.fromEntries(tools.map(({ name, stats }) => [name, stats.snapshot()]));
}
