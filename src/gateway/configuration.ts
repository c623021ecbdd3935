import { isObject } from '../core/json.js';
import type { Logger } from '../core/logger.js';
import { credentialsInUrl } from '../core/redaction/credentials.js';
import type { Redactor } from '../core/redaction/redactor.js';
import { checkConfig } from '../platform/config/check.js';
import { type ConfigDocument, type KeyPath, type Problem, valueAt } from '../platform/config/document.js';
import type { SecretReference } from '../platform/config/references.js';
import type { Plugin } from '../platform/plugin.js';
import { type Vault, valueIn } from '../platform/secrets/vault.js';
import { translateServers } from '../sources/mcp/client-files/document.js';
import { refuseBlankRestrictions } from './blank-restrictions.js';
import { BUILT_IN } from './built-in.js';
import { type Settings, schemaWith, settingsSchema } from './settings.js';

export interface Configuration {
  readonly document: ConfigDocument;
  readonly plugins: readonly Plugin[];
  readonly settings: Settings;
  readonly isClientFile: boolean;
  /** Every MCP server that the file names, including disabled ones. */
  readonly serverNames: readonly string[];
  /** The sources that were left out, each with the reason. */
  readonly disabled: ReadonlyMap<string, string>;
  /** The API keys that were left out, by name, each with the reason. */
  readonly revoked: ReadonlyMap<string, string>;
  /** Warnings about settings that are valid but probably mistaken. */
  readonly doubts: readonly string[];
  /** The value of each Vault reference. */
  readonly secrets: ReadonlyMap<string, string>;
  /** The content of each referenced file. Only a reload reads the files again. */
  readonly files: ReadonlyMap<string, string>;
}

export interface Reading {
  readonly plugins: readonly Plugin[];
  readonly vault: Vault;
  readonly redactor: Redactor;
  dependsOn(path: string): void;
  /**
   * The running configuration, given when only secrets have changed. No operator is watching then, so an error
   * disables only the source or API key that it is in. Any other setting keeps its last value.
   */
  readonly running?: Configuration;
}

/** The document with only one of its top-level keys. */
export function only(key: keyof Settings, document: ConfigDocument): ConfigDocument {
  const { value } = document;
  return { ...document, value: isObject(value) && key in value ? { [key]: value[key] } : {} };
}

/** Checks a document, with its secrets read from Vault. */
export async function readConfiguration(
  document: ConfigDocument,
  { plugins, vault, redactor, dependsOn, running }: Reading,
): Promise<Configuration> {
  const schema = plugins.length === BUILT_IN.length ? settingsSchema : schemaWith(plugins);
  const translation = await translateServers(document, Object.keys(schema.shape), dependsOn);
  const { isClientFile, names: serverNames, doubts } = translation;
  refuseBlankRestrictions(document, isClientFile);
  const pluginAt = ([key]: KeyPath): Plugin | undefined => plugins.find((plugin) => plugin.key === key);
  const sourceAt = (at: KeyPath): string | undefined =>
    pluginAt(at)?.hasNamedEntries && typeof at[1] === 'string' ? at[1] : undefined;
  const allowsCaller = (at: KeyPath): boolean => {
    const entry = valueAt(translation.document.value, at.slice(0, 2));
    return isObject(entry) && pluginAt(at)?.allowsCaller?.(at[2], entry) === true;
  };
  const disabled = new Map(translation.unusable);
  const revoked = new Map<string, string>();
  const secrets = new Map<string, string>();
  const files = new Map(running?.files);

  const readSecret = async (reference: SecretReference, at: KeyPath): Promise<string> => {
    const id = `${reference.path}#${reference.key}`;
    const source = sourceAt(at);
    const value = await readKey(vault, reference).catch((failure) => {
      const last = source === undefined && at[0] !== 'auth' ? running?.secrets.get(id) : undefined;
      if (last === undefined) throw failure;
      return last;
    });
    secrets.set(id, value);
    return value;
  };

  const leaveOut = ({ path, message, isInSecret, isUnresolved }: Problem): KeyPath | undefined => {
    const source = sourceAt(path);
    const problem = `${path.join('.')}: ${message}`;
    const isOneServers = path[0] === 'mcpServers' && (isUnresolved || isClientFile);
    if (source !== undefined && (isInSecret || running || isOneServers)) {
      // References fail in any order, and the reason should not change with it.
      disabled.set(source, [problem, disabled.get(source) ?? problem].sort()[0] ?? problem);
      return path.slice(0, 2);
    }
    if (!running || path[0] !== 'auth' || path[1] !== 'keys' || path.length < 3) return undefined;
    revoked.set(String(path[2]), problem);
    return path.slice(0, 3);
  };

  const settings = await checkConfig(translation.document, schema, {
    allowsCaller,
    dependsOn,
    files,
    readSecret,
    redactor,
    leaveOut,
  });
  for (const { key } of Object.values(typeof settings.auth === 'object' ? settings.auth.keys : {})) redactor.add(key);
  redactor.add(...[settings.secretKey ?? []].flat());
  for (const url of [settings.store, settings.redis]) redactor.add(...credentialsInUrl(url ?? ''));
  return { document, plugins, settings, isClientFile, serverNames, disabled, revoked, doubts, secrets, files };
}

/** Logs each new warning, and each API key that has been disabled or enabled again. */
export function logChanges(log: Logger, before: Configuration | undefined, after: Configuration): void {
  for (const doubt of after.doubts) if (!before?.doubts.includes(doubt)) log.warn(doubt);
  for (const [name, problem] of after.revoked) {
    if (before?.revoked.get(name) !== problem) log.warn(`The key of "${name}" is disabled: ${problem}`);
  }
  for (const name of before?.revoked.keys() ?? []) {
    if (!after.revoked.has(name)) log.info(`The key of "${name}" is no longer disabled.`);
  }
}

async function readKey(vault: Vault, reference: SecretReference): Promise<string> {
  return valueIn(await vault.read(reference.path), reference);
}
