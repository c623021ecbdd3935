import type { Call } from '../../core/call.js';
import { isReadOnly, isVisibleTo } from '../../core/catalogue/hints.js';
import { restoreArgumentNames } from '../../core/catalogue/listed-schemas.js';
import { asSeenBy } from '../../core/catalogue/tool.js';
import { ToolError, toToolError } from '../../core/errors.js';
import { parseJson, stringifyJson } from '../../core/json.js';
import { callFrom } from '../../core/local-caller.js';
import { isNative, type Outcome } from '../../core/outcome.js';
import type { Pipeline } from '../../core/pipeline.js';
import { Slots } from '../../core/slots.js';
import type { Answer, Request } from './messages.js';

const PROGRESS_MS = 100;
const SHOWN_ARGUMENTS_LENGTH = 120;

/** A call that reached a tool which is not read-only. */
export interface Write {
  readonly tool: string;
  /** The start of the arguments' JSON. */
  readonly arguments: string;
  /** `OK`, or an error's code. */
  readonly outcome: string;
}

interface Running {
  readonly child: Call;
  mayWrite: boolean;
}

/** Serves one script's requests, as children of its call. */
export class InnerCalls {
  readonly writes: Write[] = [];
  readonly #running = new Slots<Running>();
  readonly #pipeline: Pipeline;
  #unfinished = 0;
  #onFinished: (() => void) | undefined;
  #lastRead: Promise<unknown> | undefined;
  #steps = 0;
  #reportedAt = -Infinity;

  constructor(
    private readonly call: Call,
    private readonly maxResultBytes: number,
  ) {
    this.#pipeline = call.pipeline as Pipeline;
  }

  /** Never rejects. */
  async serve({ id, tool, input }: Request): Promise<Answer> {
    try {
      if (tool === undefined) return { type: 'answer', id, ...(await this.#read(String(parseJson(input)))) };
      const outcome = await this.#run(tool, input);
      const { error } = outcome.result;
      if (error) return { type: 'answer', id, form: 'error', body: stringifyJson(error) };
      return { type: 'answer', id, form: isNative(outcome) ? 'mcp' : 'data', body: outcome.json };
    } catch (thrown) {
      return { type: 'answer', id, form: 'error', body: stringifyJson(toToolError(thrown).info) };
    }
  }

  /** Cancels the remaining calls, but waits for writes that have started, so that their outcome can be reported. */
  async finish(): Promise<void> {
    for (const { child, mayWrite } of this.#running.values()) {
      if (!mayWrite || !child.stopwatch.hasEnteredHandler) child.stop();
    }
    if (this.#unfinished === 0) return;
    await new Promise<void>((resolve) => {
      this.#onFinished = resolve;
    });
  }

  async #run(name: string, json: string): Promise<Outcome> {
    const { call } = this;
    const input = parseJson(json);
    const progress = (_done: number, _total?: number, message?: string): void => this.#report(message);
    const child = callFrom({ ...call, metadata: { ...call.metadata }, progress });
    const stopFollowing = child.follow(call);
    const running = { child, mayWrite: false };
    const slot = this.#running.add(running);
    try {
      const resolved = this.#pipeline.resolve(name, input, child);
      const target = resolved instanceof Promise ? await resolved : resolved;
      // A model wrote the script, so tools that are hidden from models are treated as unknown.
      const tool = target.tool && isVisibleTo('model', target.tool) ? target.tool : undefined;
      running.mayWrite = tool !== undefined && !isReadOnly(tool.definition);
      if (running.mayWrite) this.#unfinished++;
      // MCP's tool list renames some arguments, and the model may have used those names.
      const restored = tool ? restoreArgumentNames(asSeenBy(tool, child.principal), target.input) : target.input;
      const outcome = await this.#pipeline.run({ ...target, tool, input: restored }, child);
      if (tool && running.mayWrite && child.stopwatch.hasEnteredHandler) this.#noteWrite(tool.name, json, outcome);
      if (performance.now() - this.#reportedAt >= PROGRESS_MS) this.#report(tool && `Called ${tool.name}.`);
      return outcome;
    } finally {
      stopFollowing();
      this.#running.release(slot);
      if (running.mayWrite && --this.#unfinished === 0) this.#onFinished?.();
    }
  }

  #noteWrite(tool: string, json: string, { result }: Outcome): void {
    // Redact first, since a truncated secret would not be recognized. Copy the slice, since it would retain the whole
    // text.
    const text = this.#pipeline.inventory.redactor.json(json);
    const shown =
      text.length > SHOWN_ARGUMENTS_LENGTH ? structuredClone(`${text.slice(0, SHOWN_ARGUMENTS_LENGTH)}…`) : text;
    this.writes.push({ tool, arguments: shown.toWellFormed(), outcome: result.error?.code ?? 'OK' });
  }

  /** Bypasses `call.progress`, which would restart the script's timeout after every call. */
  #report(message: string | undefined): void {
    this.#reportedAt = performance.now();
    if (!this.call.isOver) this.call.caller.progress?.(++this.#steps, undefined, message);
  }

  /** Reads stored results one at a time, because each is loaded fully into memory. */
  #read(id: string): Promise<Pick<Answer, 'form' | 'body'>> {
    const read = async (): Promise<Pick<Answer, 'form' | 'body'>> => {
      if (this.call.isOver) throw new ToolError('CANCELLED', 'The script has ended.');
      const feature = this.#pipeline.inventory.features.find(({ readResult }) => readResult);
      const stored = await feature?.readResult?.(id, this.call.principal, this.maxResultBytes);
      if (!stored) throw new ToolError('NOT_FOUND', 'This gateway stores no results.');
      return { form: stored.isJson ? 'data' : 'text', body: stored.text };
    };
    const reading = this.#lastRead?.then(read, read) ?? read();
    this.#lastRead = reading;
    return reading;
  }
}
