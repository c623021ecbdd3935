// `setUpGuest` is evaluated from its source text inside the sandbox, so it cannot refer to anything outside its body.
// A script can tamper with this code, so all limits are enforced outside the sandbox.
import type { Untyped } from '../../core/definitions.js';

export interface GuestHost {
  request(id: number, tool: string | undefined, input: string): void;
  log(line: string): void;
  loadUrl(): Untyped;
}

/** The functions that the thread calls. */
export interface Guest {
  start(script: Promise<{ value: unknown }>): void;
  /** Numbers that a double cannot hold exactly arrive as strings that start with `mark`. */
  answer(id: number, form: string, body: string, mark: string): void;
  /** Returns the script's return value as JSON, or undefined while it is running. Rethrows the script's error. */
  result(): string | undefined;
  failed(): boolean;
  describe(thrown: unknown): string;
}

export function setUpGuest(host: GuestHost): Guest {
  const world: Untyped = globalThis;
  const { parse, stringify, rawJSON } = world.JSON;
  const waiting = new Map<number, { resolve(data: unknown): void; reject(error: Error): void; error: Error }>();
  let lastId = 0;
  let ending: { value: unknown } | { thrown: unknown } | undefined;

  const writeAs = (type: Untyped, convert: (value: Untyped) => unknown): void => {
    function toJSON(this: unknown): unknown {
      return convert(this);
    }
    Object.defineProperty(type.prototype, 'toJSON', { value: toJSON, writable: true, configurable: true });
  };
  class Decimal extends Number {
    readonly #digits: string;
    constructor(digits: string) {
      super(digits);
      this.#digits = digits;
    }
    override toString(): string {
      return this.#digits;
    }
  }
  for (const type of [BigInt, Decimal]) writeAs(type, (number) => rawJSON(number.toString()));
  writeAs(Set, (set) => [...set]);
  writeAs(Map, (map) => ([...map.keys()].some((key) => Object(key) === key) ? [...map] : Object.fromEntries(map)));
  writeAs(Error, (error) => ({ ...error, name: error.name, message: error.message }));
  writeAs(Promise, () => {
    throw new TypeError('A promise is in the data. Put `await` before the call, or use `await Promise.all(…)`.');
  });

  const request = (tool: string | undefined, input: unknown): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const json = stringify(input) ?? '{}';
      // Create the error now, while the stack still includes the script's line.
      const error = Object.assign(new Error(), { name: 'ToolError', tool });
      waiting.set(++lastId, { resolve, reject, error });
      host.request(lastId, tool, json);
    });
  const toolsUnder = (target: object, prefix: string): unknown =>
    new Proxy(target, {
      get(_target, key) {
        if (typeof key !== 'string' || key === 'then' || key === 'toJSON') return undefined;
        return toolsUnder((input: unknown) => request(prefix + key, input), `${prefix}${key}.`);
      },
    });
  const show = (value: unknown): string => {
    try {
      return typeof value === 'object' && !(value instanceof Error) ? stringify(value) : String(value);
    } catch {
      return Object.prototype.toString.call(value);
    }
  };
  const log = (...values: unknown[]): void => host.log(values.map(show).join(' '));
  const tools = toolsUnder({}, '');
  const exported: Untyped = {};

  Object.assign(world, {
    tools,
    results: { get: (id: unknown) => request(undefined, String(id)) },
    console: { log, info: log, warn: log, error: log, debug: log, table: log },
    exports: exported,
    require() {
      throw new Error('A script cannot import modules. Use `tools`.');
    },
  });
  for (const name of ['URL', 'URLSearchParams']) {
    Object.defineProperty(world, name, { get: () => host.loadUrl()[name], configurable: true });
  }

  return {
    async start(script) {
      try {
        const { value } = await script;
        const last = await value;
        const main = 'default' in exported ? await exported.default : last;
        ending = { value: typeof main === 'function' ? await main(tools) : main };
      } catch (thrown) {
        ending = { thrown };
      }
    },
    answer(id, form, body, mark) {
      const { resolve, reject, error } = waiting.get(id) as Untyped;
      waiting.delete(id);
      const revive = (_key: string, value: unknown): unknown => {
        if (typeof value !== 'string' || !value.startsWith(mark)) return value;
        const digits = value.slice(mark.length);
        return /^-?\d+$/.test(digits) ? BigInt(digits) : new Decimal(digits);
      };
      const data = form === 'text' ? body : parse(body, mark ? revive : undefined);
      if (form === 'error') reject(Object.assign(error, data));
      else resolve(data);
    },
    result() {
      if (ending && 'thrown' in ending) throw ending.thrown;
      return ending && (stringify(ending.value) ?? 'null');
    },
    failed: () => ending !== undefined && 'thrown' in ending,
    describe(thrown: Untyped) {
      if (!(thrown instanceof Error)) return stringify({ message: `The script threw ${show(thrown)}` });
      const { name, message, stack, code, tool } = thrown as Untyped;
      const label = name === 'ToolError' ? `${tool ?? 'results.get'} failed with ${code}` : name;
      return stringify({ message: `${label}: ${message}`, stack: String(stack) });
    },
  };
}
