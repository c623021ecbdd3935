import { ownerOf, type Principal } from '../../core/access/principal.js';
import type { Tool } from '../../core/catalogue/tool.js';
import { FairCache } from '../../core/fair-cache.js';
import type { JsonObject } from '../../core/json.js';
import type { Run } from '../../core/middleware.js';
import { mayExceed, type Outcome } from '../../core/outcome.js';
import { dataTextOf, isMoreThanText } from '../../core/result-data.js';
import { widen } from './shape.js';

const RESULTS_TO_LEARN_FROM = 5;
const MAX_RESULT_BYTES = 768 * 1024;
/** The total size of all callers' shapes, as JSON. */
const CAPACITY = 8 * 1024 * 1024;
const ENTRY_OVERHEAD = 400;

interface Seen {
  readonly count: number;
  /** A JSON Schema, kept as text so that its size is known. */
  readonly shape: string | undefined;
}

/** The shape of each caller's first few results from each tool. */
export class SeenResults {
  readonly #seen = new FairCache<Seen>(CAPACITY, () => this.#evictions++);
  #evictions = 0;
  /** A tool that replaces another under the same name starts afresh. */
  readonly #ids = new WeakMap<object, number>();
  #nextId = 0;

  schemaOf(tool: Tool, principal: Principal): JsonObject | undefined {
    const shape = this.#seen.get(this.#prefixOf(tool) + ownerOf(principal))?.shape;
    return shape && JSON.parse(shape);
  }

  /** Learns from a tool's results. After enough results, a call costs at most one lookup and its result is not read. */
  watch(tool: Tool, run: Run): Run {
    const prefix = this.#prefixOf(tool);
    let complete = { owner: '', evictions: 0 };
    return (input, call) => {
      const owner = ownerOf(call.principal);
      if (owner === complete.owner && this.#evictions === complete.evictions) return run(input, call);
      const key = prefix + owner;
      if (isComplete(this.#seen.get(key))) {
        complete = { owner, evictions: this.#evictions };
        return run(input, call);
      }
      return run(input, call).then((outcome) => {
        if (outcome.result.success) this.#learn(owner, key, outcome);
        return outcome;
      });
    };
  }

  #learn(owner: string, key: string, outcome: Outcome): void {
    const seen = this.#seen.get(key);
    if (isComplete(seen)) return;
    const data = mayExceed(MAX_RESULT_BYTES, outcome) ? undefined : dataOf(outcome);
    const shape = data === undefined ? seen?.shape : widen(seen?.shape, data);
    const size = ENTRY_OVERHEAD + key.length + (shape?.length ?? 0);
    this.#seen.set(owner, key, { count: (seen?.count ?? 0) + 1, shape }, size);
  }

  #prefixOf({ original }: Tool): string {
    if (!this.#ids.has(original)) this.#ids.set(original, this.#nextId++);
    return `${this.#ids.get(original)} `;
  }
}

function isComplete(seen: Seen | undefined): boolean {
  return seen !== undefined && seen.count >= RESULTS_TO_LEARN_FROM;
}

/** Returns the data as a script would receive it. Results with images or files have no shape to learn. */
function dataOf(outcome: Outcome): unknown {
  if (isMoreThanText(outcome)) return undefined;
  const { text, isJson } = dataTextOf(outcome);
  return isJson ? JSON.parse(text) : text;
}
