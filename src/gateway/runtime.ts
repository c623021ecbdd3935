import { Policy } from '../core/access/policy.js';
import { compileOverrides } from '../core/catalogue/overrides.js';
import { messageOf } from '../core/errors.js';
import type { Logger } from '../core/ports/logger.js';
import type { Source, SourceHost } from '../core/ports/source.js';
import type { ToolRegistry } from '../core/registry.js';
import { cacheFeature } from '../features/cache/cache.js';
import { confirmFeature } from '../features/confirm/confirm.js';
import { Activity } from '../platform/activity.js';
import { Authenticator } from '../platform/auth/authenticator.js';
import type { ConfigDocument } from '../platform/config/document.js';
import { createLogger } from '../platform/log.js';
import { PersonalCredentials } from '../platform/secrets/personal.js';
import type { Vault } from '../platform/secrets/vault.js';
import type { Configuration } from './configuration.js';
import { ConnectorHub } from './connectors.js';
import { Doorkeeper } from './door.js';
import { LiveConfiguration } from './live-configuration.js';
import { Monitoring } from './monitoring.js';
import { disabledPlan, discreet, isolated, OpenSources } from './open-sources.js';
import { Searching } from './searching.js';
import { type Settings, settingsSchema } from './settings.js';
import type { Sharing } from './sharing.js';
import { planSources } from './sources.js';
import { Storage } from './storage.js';

/** A configuration brought to life on a registry: what every command and surface runs on. */
export class Runtime {
  readonly activity = new Activity();
  /** The files and folders that a reload would read. */
  readonly dependencies = new Set<string>();
  /** Replaced whole by each reload. */
  settings: Settings = settingsSchema.parse({});
  readonly doorkeeper: Doorkeeper;
  readonly sources = new OpenSources();
  readonly log: Logger;
  readonly searching: Searching;
  readonly monitoring: Monitoring;
  /** The sources whose entries are left out of `settings` for want of a secret, each with the reason. */
  disabled: ReadonlyMap<string, string> = new Map();
  /** Set with `redis`. Like the store, it stays until a restart. */
  sharing: Sharing | undefined;
  #storage: Storage | undefined;
  readonly #configuration: LiveConfiguration;

  constructor(readonly registry: ToolRegistry) {
    const { redactor } = registry.inventory;
    this.log = createLogger(redactor);
    this.monitoring = new Monitoring(registry.inventory, this.log, () => this.settings);
    this.doorkeeper = new Doorkeeper(new Authenticator(() => this.storage.store, this.log), this.settings);
    this.searching = new Searching(registry.pipeline, this.log);
    this.#configuration = new LiveConfiguration({
      log: this.log,
      redactor,
      dependsOn: (path) => this.dependencies.add(path),
      adopt: (configuration, changed) => this.#adopt(configuration, changed),
      adoptAuth: (auth) => this.#admit({ ...this.settings, auth }),
    });
  }

  get storage(): Storage {
    if (!this.#storage) throw new Error('No configuration has been applied.');
    return this.#storage;
  }

  /** Replaced when the `vault` key changes, so ask for it at each use. */
  get vault(): Vault {
    return this.#configuration.vault;
  }

  /**
   * Applies a configuration, at start or as a reload after the `changed` paths did.
   * If it throws, the last good one still serves.
   */
  apply(document: ConfigDocument, changed: readonly string[] = []): Promise<void> {
    return this.#configuration.apply(document, changed);
  }

  /** Opens a source anew, and closes the old one. If it throws, the old one still serves. */
  restart(name: string): Promise<void> {
    return this.#configuration.reapply(() => this.sources.markStale(name));
  }

  refreshSecrets(): Promise<void> {
    return this.#configuration.refreshSecrets();
  }

  /** Waits for running calls, then closes the sources and leaves the registry as it was found. */
  async close(): Promise<void> {
    await this.activity.drain();
    ConnectorHub.of(this.registry.inventory).leave(this);
    await this.#configuration.close();
    await this.sources.replace([], [], () => this.registry.inventory.mount(this, undefined));
    await this.searching.close();
    await this.monitoring.close();
    await this.#storage?.close();
    await this.sharing?.close();
  }

  async #adopt({ document, settings, disabled, secrets }: Configuration, changed?: readonly string[]): Promise<void> {
    this.doorkeeper.vet(settings);
    const isFirst = !this.#storage;
    this.#storage ??= new Storage(
      settings.store,
      document.directory,
      () => this.settings,
      this.doorkeeper.authenticator,
    );
    if (settings.redis && isFirst) {
      const { openSharing } = await import('./sharing.js');
      this.sharing = await openSharing(settings.redis, this.#storage.store, this.log, () => this.settings);
    }
    const plans = planSources(
      settings,
      this.registry.inventory,
      (name) => this.#hostFor(name, document.directory),
      this.#storage.store,
    );
    for (const [name, problem] of disabled) {
      if (!plans.some((plan) => plan.name === name)) plans.push(disabledPlan(name, problem));
    }
    const guarded = plans
      .map((plan) => discreet(plan, [...secrets.values()]))
      .map((plan) => (changed ? plan : isolated(plan)));
    await this.sources.replace(guarded, changed ?? [], (sources) => {
      this.#mount(sources, settings);
      this.disabled = disabled;
      ConnectorHub.of(this.registry.inventory).runtime = this;
      this.#admit(settings);
    });
  }

  #admit(settings: Settings): void {
    this.settings = settings;
    this.doorkeeper.follow(settings);
  }

  #mount(offers: Map<string, Source>, settings: Settings): void {
    const overrides = compileOverrides(settings.overrides);
    this.registry.inventory.mount(this, {
      offers,
      overrides,
      features: [
        ...this.monitoring.featuresFor(settings, this.storage.store),
        confirmFeature,
        cacheFeature(overrides, this.registry.inventory.redactor, this.sharing?.cacheFor(settings)),
      ],
      ...this.searching.layerFor(settings, this.storage.store),
      limiter: this.sharing?.limiter,
      shelf: this.storage.shelfFor(settings),
      policy: typeof settings.auth === 'object' ? new Policy(settings.auth.roles) : undefined,
      log: this.log,
    });
    this.monitoring.follow(offers);
  }

  #hostFor(name: string, directory: string): SourceHost {
    const log = this.monitoring.logOf(name);
    return {
      directory,
      log,
      stderr: (text) => log.stderr(text),
      redactor: this.registry.inventory.redactor,
      dependsOn: (path) => {
        this.dependencies.add(path);
        this.sources.noteRead(name, path);
      },
      changed: () => {
        try {
          if (this.sources.byName.has(name)) this.#mount(this.sources.byName, this.settings);
        } catch (failure) {
          log.error(`The new tools of "${name}" are not served: ${messageOf(failure)}`);
        }
      },
      linkTo: (download, call) => this.storage.links.to(download, call),
      refreshSecrets: () => this.refreshSecrets(),
      credentialsOf: (principal) =>
        new PersonalCredentials(name, principal, () => this.vault, this.registry.inventory.redactor),
    };
  }
}
