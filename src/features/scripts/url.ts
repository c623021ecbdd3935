// QuickJS's own URL extension doesn't load on Node 20, so the sandbox's classes pass their work to Node's.
import type { Untyped } from '../../core/definitions.js';

const URL_PARTS = 'href origin protocol username password host hostname port pathname search hash'.split(' ');
const QUERY_METHODS = 'append delete get getAll has set sort toString'.split(' ');
const MAX_LENGTH = 1024 * 1024;

/** Performs one operation on a serialized URL or query string. The request and the response are JSON. */
export function urlStep(json: string): string {
  if (json.length > MAX_LENGTH) return JSON.stringify({ error: 'A URL is over the limit of 1 MiB.' });
  try {
    const [kind, state, member, values] = JSON.parse(json);
    if (kind === 'query') {
      const query: Untyped = new URLSearchParams(state);
      const value = QUERY_METHODS.includes(member) ? query[member](...values) : [...query];
      return JSON.stringify({ text: String(query), value });
    }
    const url: Untyped = new URL(state[0], state[1] ?? undefined);
    if (URL_PARTS.includes(member)) url[member] = values[0];
    return JSON.stringify(Object.fromEntries(URL_PARTS.map((part) => [part, url[part]])));
  } catch (thrown) {
    return JSON.stringify({ error: (thrown as Error).message });
  }
}

/** The source text of a function that takes `urlStep` and returns the classes. */
export const URL_CLASSES = `(step) => (${urlClasses})(step, ${JSON.stringify([URL_PARTS, QUERY_METHODS])})`;

/** Runs inside the sandbox, so it cannot refer to anything outside its body. */
function urlClasses(hostStep: typeof urlStep, [parts, methods]: [string[], string[]]): object {
  const step = (...request: unknown[]): Untyped => {
    const answer = JSON.parse(hostStep(JSON.stringify(request)));
    if (answer.error) throw new TypeError(answer.error);
    return answer;
  };
  const states = new WeakMap<object, Untyped>();
  const onQuery = (query: object, method?: string, values: unknown[] = []): Untyped => {
    const holder = states.get(query);
    const { text, value } = step('query', holder.search, method, values.map(String));
    if (method && value === undefined) holder.search = text;
    return value;
  };

  class Query {
    constructor(given: Untyped = '') {
      const pairs = typeof given === 'object' && (given[Symbol.iterator] ? [...given] : Object.entries(given));
      states.set(this, { search: step('query', pairs ? pairs.map((pair) => pair.map(String)) : String(given)).text });
    }
    get size(): number {
      return onQuery(this).length;
    }
    [Symbol.iterator](): Untyped {
      return onQuery(this).values();
    }
    entries(): Untyped {
      return this[Symbol.iterator]();
    }
    keys(): Untyped {
      return this.entries().map(([key]: string[]) => key);
    }
    values(): Untyped {
      return this.entries().map(([, value]: string[]) => value);
    }
    forEach(visit: (value: string, key: string) => void): void {
      for (const [key, value] of onQuery(this)) visit(value, key);
    }
    toJSON(): string {
      return String(this);
    }
  }
  for (const method of methods) {
    (Query.prototype as Untyped)[method] = function (...values: unknown[]) {
      return onQuery(this, method, values);
    };
  }

  class Address {
    readonly searchParams = new Query();
    constructor(address: unknown, base?: unknown) {
      states.set(this, step('url', [String(address), base && String(base)]));
      states.set(this.searchParams, this);
    }
    static canParse(address: unknown, base?: unknown): boolean {
      return !JSON.parse(hostStep(JSON.stringify(['url', [address, base]]))).error;
    }
    toString(): string {
      return states.get(this).href;
    }
    toJSON(): string {
      return String(this);
    }
  }
  for (const part of parts) {
    Object.defineProperty(Address.prototype, part, {
      get() {
        return states.get(this)[part];
      },
      set(value) {
        states.set(this, step('url', [String(this)], part, [String(value)]));
      },
    });
  }
  return { URL: Address, URLSearchParams: Query };
}
