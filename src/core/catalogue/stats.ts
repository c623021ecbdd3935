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

/** Times one call. */
export class Stopwatch {
  readonly startedAt: number = performance.now();
  #handlerEnteredAt: number | undefined;
  #credentialsMs: number | undefined;

  get hasEnteredHandler(): boolean {
    return this.#handlerEnteredAt !== undefined;
  }

  enterHandler(): void {
    this.#handlerEnteredAt = performance.now();
  }

  /** If a source reports this time, its results include all three timings. */
  spentOnCredentials(milliseconds: number): void {
    this.#credentialsMs = (this.#credentialsMs ?? 0) + milliseconds;
  }

  /** Writes the duration, and any timings, into `report`. */
  stop(report: { duration: number }): Timings | undefined {
    const now = performance.now();
    report.duration = roundMs(now - this.startedAt);
    if (this.#credentialsMs === undefined) return undefined;
    const enteredAt = this.#handlerEnteredAt ?? now;
    const timings = {
      resolveMs: roundMs(enteredAt - this.startedAt),
      credentialsMs: roundMs(this.#credentialsMs),
      executeMs: roundMs(Math.max(0, now - enteredAt - this.#credentialsMs)),
    };
    Object.assign(report, timings);
    return timings;
  }
}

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
