import { homedir } from 'node:os';
import { basename, sep } from 'node:path';
import { isObject, type JsonObject } from '../../../core/json.js';

const VARIABLE = /\$?\$\{([^{}]*)\}/g;
/** References left for the configuration check: Toolyard's own, and those that only an editor could resolve. */
const LEFT_TO_THE_CHECK = /^(?:(?:env|file|vault|command|config):|caller\.id$|[A-Za-z_]\w*(?::-|$))/;

/** What a client's variables stand for. */
export interface ClientScope {
  readonly workspace: string;
  /** VS Code's `inputs`. */
  readonly inputs: readonly JsonObject[];
  /** True for a client's file, where unknown keys and variables are not errors. */
  readonly isLenient: boolean;
  readonly isVsCode: boolean;
  warn(message: string): void;
}

/** Escapes text so that nothing in it is read as a reference. */
export function literal(text: string): string {
  return text.replace(/\$\{[^{}]*\}/g, '$$$&');
}

/** Expands a client's variables and leaves Toolyard's references. Variables in `ownNames` are left for the program. */
export function fillVariables(value: unknown, scope: ClientScope, ownNames: readonly string[] = []): unknown {
  const fill = (whole: string, name: string): string => {
    if (whole.startsWith('$$')) return whole;
    const known = name.startsWith('input:') ? input(name.slice('input:'.length), scope) : predefined(name, scope);
    if (known !== undefined) return literal(known);
    return scope.isLenient && (ownNames.includes(name) || !LEFT_TO_THE_CHECK.test(name)) ? literal(whole) : whole;
  };
  return mapTexts(value, (text) => text.replace(VARIABLE, fill));
}

/** A copy of `value` with `change` applied to every string in it. */
export function mapTexts(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapTexts(item, change)]));
}

function predefined(name: string, { workspace }: ClientScope): string | undefined {
  return new Map([
    ['workspaceFolder', workspace],
    ['workspaceRoot', workspace],
    ['workspaceFolderBasename', basename(workspace)],
    ['userHome', homedir()],
    ['pathSeparator', sep],
    ['/', sep],
  ]).get(name);
}

/** The gateway can't prompt for an input, so the value comes from the environment. */
function input(id: string, { inputs }: ClientScope): string {
  const variable = `TOOLYARD_INPUT_${id.toUpperCase().replace(/\W/g, '_')}`;
  const value = process.env[variable] ?? inputs.find((declared) => declared.id === id)?.default;
  if (value === undefined) throw new Error(`It asks for the input "${id}". Set the environment variable ${variable}.`);
  return String(value);
}
