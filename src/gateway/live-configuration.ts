import { isDeepStrictEqual } from 'node:util';
import { within } from '../core/async.js';
import { messageOf } from '../core/errors.js';
import type { Logger } from '../core/logger.js';
import type { Redactor } from '../core/redaction/redactor.js';
import { checkConfig } from '../platform/config/check.js';
import type { ConfigDocument } from '../platform/config/document.js';
import type { Plugin } from '../platform/plugin.js';
import type { VaultSettings } from '../platform/secrets/settings.js';
import { openVault, type Vault } from '../platform/secrets/vault.js';
import { BUILT_IN } from './built-in.js';
import { type Configuration, logChanges, only, readConfiguration } from './configuration.js';
import { PluginModules } from './plugin-modules.js';
import { type Settings, settingsSchema } from './settings.js';

/** A source that asks for new secrets as it opens would otherwise wait for itself. */
const ROTATION_WAIT_MS = 3000;

/** The receiver of each new configuration. */
export interface Follower {
  readonly log: Logger;
  readonly redactor: Redactor;
  dependsOn(path: string): void;
  /** Applies the whole configuration or none of it. `changed` is absent when only secrets have changed. */
  adopt(configuration: Configuration, changed?: readonly string[], restart?: string): Promise<void>;
  adoptAuth(auth: Settings['auth']): void;
}

/** Applies configurations one at a time: each new document, and the running document again when a secret changes. */
export class LiveConfiguration {
  vault: Vault;
  #running: Configuration | undefined;
  #turns: Promise<unknown> = Promise.resolve();
  #rotation: Promise<void> = Promise.resolve();
  #isRotationQueued = false;

  readonly #modules: PluginModules;

  /** `given` holds plug-ins passed in code. They are added to those that the document names. */
  constructor(
    private readonly follower: Follower,
    private readonly given: readonly Plugin[] = [],
  ) {
    this.#modules = new PluginModules(follower.dependsOn);
    this.vault = this.#openVault(undefined);
  }

  apply(document: ConfigDocument, changed: readonly string[], restart?: string): Promise<void> {
    return this.inTurn(async () => {
      const { dependsOn } = this.follower;
      const { vault: wanted } = await checkConfig(only('vault', document), settingsSchema, { dependsOn });
      const { plugins: named } = await checkConfig(only('plugins', document), settingsSchema, { dependsOn });
      const plugins = [...this.given, ...(await this.#modules.load(named, document.directory, changed)), ...BUILT_IN];
      const previous = this.vault;
      // The Vault client is replaced first, because sources read secrets as they open.
      if (!this.#running || !isDeepStrictEqual(wanted, this.#running.settings.vault)) {
        this.vault = this.#openVault(wanted);
      }
      let unused = previous;
      try {
        await this.#adopt(await this.#read(document, plugins), changed, restart);
      } catch (failure) {
        [unused, this.vault] = [this.vault, previous];
        throw failure;
      } finally {
        if (unused !== this.vault) await unused.close();
      }
    });
  }

  /** Resolves once the follower has any secrets that changed. */
  async refreshSecrets(): Promise<void> {
    await this.vault.refresh();
    await within(ROTATION_WAIT_MS, this.#rotation);
  }

  /** Resolves once no further configuration will be applied. */
  async close(): Promise<void> {
    await this.inTurn(async () => {
      this.#running = undefined;
      await this.vault.close();
    });
  }

  /** Runs `work` while no configuration is being applied. */
  inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.#turns.then(work);
    this.#turns = done.catch(() => {});
    return done;
  }

  #openVault(settings: VaultSettings | undefined): Vault {
    const { redactor, log } = this.follower;
    const onChange = (): void => {
      if (this.#isRotationQueued) return;
      this.#isRotationQueued = true;
      this.#rotation = this.inTurn(() => this.#rotate()).catch((failure) =>
        log.error(`The new secrets are not all in use.\n${messageOf(failure)}`),
      );
    };
    return openVault(settings, { redactor, log, onChange });
  }

  async #rotate(): Promise<void> {
    this.#isRotationQueued = false;
    const running = this.#running;
    if (!running) return;
    // API keys go first, so that no fault elsewhere keeps a withdrawn one working.
    this.follower.adoptAuth((await this.#read(only('auth', running.document), running.plugins, running)).settings.auth);
    await this.#adopt(await this.#read(running.document, running.plugins, running));
  }

  #read(document: ConfigDocument, plugins: readonly Plugin[], running?: Configuration): Promise<Configuration> {
    const { redactor, dependsOn } = this.follower;
    return readConfiguration(document, { plugins, vault: this.vault, redactor, dependsOn, running });
  }

  async #adopt(configuration: Configuration, changed?: readonly string[], restart?: string): Promise<void> {
    await this.follower.adopt(configuration, changed, restart);
    logChanges(this.follower.log, this.#running, configuration);
    this.#running = configuration;
  }
}
