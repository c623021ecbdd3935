export type UriMatcher = (uri: string) => Record<string, string> | undefined;

export const MAX_URI_LENGTH = 2048;

const EXPRESSION = /\{([+#./;?&]?)([^{}]+)\}/g;

interface Variable {
  readonly name: string;
  /** The fixed text before it. */
  readonly lead: string;
  /** The characters that its value can't hold. */
  readonly stops: string;
}

export function isTemplate(uri: string): boolean {
  return uri.search(EXPRESSION) !== -1;
}

/** Compiles an RFC 6570 template into a function that extracts the variables from a URI. */
export function compileUriTemplate(template: string): UriMatcher {
  const variables: Variable[] = [];
  const queried: string[] = [];
  let literal = '';
  let literalFrom = 0;
  for (const { 0: whole, 1: operator = '', 2: list = '', index } of template.matchAll(EXPRESSION)) {
    literal += template.slice(literalFrom, index);
    literalFrom = index + whole.length;
    for (const [position, variable] of list.split(',').entries()) {
      const name = variable.replace(/\*$|:\d+$/, '');
      if (operator === '?' || operator === '&') queried.push(name);
      else {
        const open = variable.endsWith('*') || operator === '+' || operator === '#';
        variables.push({ name, lead: literal + separator(operator, name, position), stops: open ? '' : '/?#' });
        literal = '';
      }
    }
  }
  const tail = literal + template.slice(literalFrom);

  return (uri) => {
    const parts = uri.length <= MAX_URI_LENGTH ? split(uri, variables, tail, queried.length > 0) : undefined;
    if (!parts) return undefined;
    const query = new URLSearchParams(parts.at(-1));
    try {
      return Object.fromEntries([
        ...variables.map(({ name }, position) => [name, decodeURIComponent(parts[position] ?? '')]),
        ...queried.filter((name) => query.has(name)).map((name) => [name, query.get(name)]),
      ]);
    } catch {
      return undefined; // A broken percent-escape addresses nothing.
    }
  };
}

function separator(operator: string, name: string, position: number): string {
  if (operator === '.' || operator === '/') return operator;
  if (operator === ';') return `;${name}=`;
  return position > 0 ? ',' : operator === '#' ? '#' : '';
}

/**
 * Each variable's shortest value, then the query. No variable tries the same end twice, so the time is linear:
 * a regular expression would backtrack for minutes on `{a}-{b}-{c}-{d}`.
 */
function split(uri: string, variables: readonly Variable[], tail: string, takesQuery: boolean): string[] | undefined {
  const triedEnds = variables.map(() => new Set<number>());
  const from = (index: number, at: number): string[] | undefined => {
    const [variable, tried] = [variables[index], triedEnds[index]];
    const lead = variable?.lead ?? tail;
    if (!uri.startsWith(lead, at)) return undefined;
    const start = at + lead.length;
    if (!variable || !tried) {
      return start === uri.length || (takesQuery && '?&'.includes(uri.charAt(start)))
        ? [uri.slice(start + 1)]
        : undefined;
    }
    for (let end = start + 1; end <= uri.length && !tried.has(end); end++) {
      if (variable.stops.includes(uri.charAt(end - 1))) break;
      tried.add(end);
      const rest = from(index + 1, end);
      if (rest) return [uri.slice(start, end), ...rest];
    }
    return undefined;
  };
  return from(0, 0);
}
