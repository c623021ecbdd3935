import { basename, extname, resolve } from 'node:path';
import { messageOf } from '../../core/errors.js';
import { isObject } from '../../core/json.js';
import {
  canOccurByChance,
  credentialsIn,
  namesCredential,
  namesPlainSetting,
} from '../../core/redaction/credentials.js';
import { Redactor } from '../../core/redaction/redactor.js';
import { type KeyPath, type Problem, readText } from './document.js';
import { CALLER_ID, CALLER_TOKEN, placeholderFor, TOKEN_PLACEHOLDER } from './placeholders.js';

const REFERENCE = /\$(\$?)\{((?:[^{}]|(?<!\$)\$\{caller\.id\})*)\}/g;

export interface SecretReference {
  readonly path: string;
  readonly key: string;
}

class UnreadableSecret extends Error {}

const PERSONAL_PLACES =
  'in the `headers` and `apiKey` of a connector, an OpenAPI source or an HTTP MCP server, ' +
  'and in the `env` of a server without `isolation: shared`';

class MisplacedCaller extends Error {
  constructor(message = `${CALLER_ID} works only ${PERSONAL_PLACES}: by itself, or in the path of a secret in Vault.`) {
    super(message);
  }
}

export interface ReferenceScope {
  readonly directory: string;
  /** Collects the references that can't be resolved. */
  readonly problems: Problem[];
  /** Called for each file that a reference names. */
  dependsOn?(file: string): void;
  /** A cache of file contents by path. */
  readonly files?: Map<string, string>;
  /** Resolves a Vault reference. `at` is the key that contains the reference. */
  readSecret?(reference: SecretReference, at: KeyPath): Promise<string>;
  /** Credentials found in variables and files are added to this redactor. */
  readonly redactor?: Redactor;
  /** Whether the value `at` that key may depend on who calls. */
  allowsCaller?(at: KeyPath): boolean;
}

/**
 * A copy of the settings with each `${…}` replaced.
 * A reference's value is used as it is, and is never searched for more references.
 */
export async function resolveReferences(value: unknown, scope: ReferenceScope, path: KeyPath = []): Promise<unknown> {
  const resolveChild = (child: unknown, key: PropertyKey): Promise<unknown> =>
    resolveReferences(child, scope, [...path, key]);
  if (Array.isArray(value)) return Promise.all(value.map(resolveChild));
  if (isObject(value)) {
    const entries = Object.entries(value).map(async ([key, child]) => [key, await resolveChild(child, key)]);
    return Object.fromEntries(await Promise.all(entries));
  }
  if (typeof value !== 'string') return value;
  try {
    const replacements = await Promise.all(
      [...value.matchAll(REFERENCE)].map(([whole, escaped, body = '']) =>
        escaped ? whole.slice(1) : lookUp(body, scope, path),
      ),
    );
    return value.replace(REFERENCE, () => replacements.shift() ?? '');
  } catch (cause) {
    scope.problems.push({
      path,
      message: messageOf(cause),
      isInSecret: cause instanceof UnreadableSecret,
      isUnresolved: !(cause instanceof MisplacedCaller),
    });
    return value;
  }
}

/** Masks every value from Vault in a message about settings, whether or not the value looks like a credential. */
export function withoutSecrets(message: string, secrets: readonly string[]): string {
  const redactor = new Redactor();
  redactor.add(...secrets);
  return redactor.forLog(message);
}

async function lookUp(
  reference: string,
  { directory, dependsOn, files, readSecret, redactor, allowsCaller }: ReferenceScope,
  at: KeyPath,
): Promise<string> {
  if (reference === 'caller.token') {
    if (allowsCaller?.(at)) return TOKEN_PLACEHOLDER;
    throw new MisplacedCaller(`${CALLER_TOKEN} works only ${PERSONAL_PLACES}.`);
  }
  const isPersonal = reference === 'caller.id' || reference.includes(CALLER_ID);
  if (isPersonal && !allowsCaller?.(at)) throw new MisplacedCaller();
  if (reference === 'caller.id') return placeholderFor();
  if (reference.startsWith('vault:')) {
    const [, path, key] = /^vault:([^#]+)#(.+)$/.exec(reference)?.map((part) => part.trim()) ?? [];
    if (!path || !key) throw new Error(`Name a secret and one of its keys, as in \${vault:secret/path#key}.`);
    if (key.includes(CALLER_ID)) throw new MisplacedCaller();
    if (isPersonal) return placeholderFor({ path, key });
    if (!readSecret) throw new Error("Vault's own settings can't come from Vault.");
    return readSecret({ path, key }, at).catch((cause) => {
      throw new UnreadableSecret(messageOf(cause));
    });
  }
  if (isPersonal) throw new MisplacedCaller();
  if (reference.startsWith('file:')) {
    const file = resolve(directory, reference.slice('file:'.length));
    dependsOn?.(file);
    const text = files?.get(file) ?? (await readText(file));
    files?.set(file, text);
    // Windows' `echo KEY > file` leaves a space before the line break.
    const value = text.trimEnd();
    // Secrets are often mounted as files, so a file with a single token counts as a credential whatever its name.
    const isToken = /^[\w.~+/=-]+$/.test(value) && !/^[./~]/.test(value) && !canOccurByChance(value);
    const name = basename(file, extname(file));
    redactor?.add(...credentialsAt(at, isToken && !namesPlainSetting(name) ? undefined : name, value));
    return value;
  }
  const [, name, fallback] = /^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$/.exec(reference) ?? [];
  if (!name)
    throw new Error(`\${${reference}} is not a reference that Toolyard knows. For the text itself, write $\${…}.`);
  const value = fallback === undefined ? process.env[name] : process.env[name] || fallback;
  if (value === undefined) throw new Error(`The environment variable ${name} is not set.`);
  redactor?.add(...credentialsAt(at, name, value));
  return value;
}

/** Finds the credentials in a reference's value. `name` is the variable's or file's name, or undefined for a token. */
function credentialsAt(at: KeyPath, name: string | undefined, value: string): string[] {
  const key = String(at.at(-1));
  if (name !== undefined && namesCredential(name)) return credentialsIn(name, value);
  if (namesPlainSetting(key)) return credentialsIn(key, value);
  return name === undefined ? [value] : credentialsIn(name, value);
}
