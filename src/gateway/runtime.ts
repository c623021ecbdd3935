import { setImmediate as nextTurn } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Policy } from '../core/access/policy.js';
import type { Catalogue } from '../core/catalogue/catalogue.js';
import { compileOverrides } from '../core/catalogue/overrides.js';
import { messageOf } from '../core/errors.js';
import type { Logger } from '../core/logger.js';
import type { ToolRegistry } from '../core/registry.js';
import { Activity } from '../platform/activity.js';
import { Authenticator } from '../platform/auth/authenticator.js';
import type { ConfigDocument } from '../platform/config/document.js';
import { type RouteTable, routeTable } from '../platform/http/router.js';
import { createLogger } from '../platform/log.js';
import type { Feature, Host, Plugin } from '../platform/plugin.js';
import { PersonalCredentials } from '../platform/secrets/personal.js';
import { RecentCalls } from '../surfaces/admin/recent-calls.js';
import { SourceLog } from '../surfaces/admin/source-log.js';
import { AccessControl } from './access-control.js';
import type { Configuration } from './configuration.js';
import { LiveConfiguration } from './live-configuration.js';
import { type Change, isSource, type OpenPart, Parts, type Plan } from './parts.js';
import { idleRestrictions, refuseUnknownNames, type Situation } from './restrictions.js';
import { type Settings, settingsSchema } from './settings.js';
import type { Sharing } from './sharing.js';
import { Storage, storageOf } from './storage.js';

export interface RuntimeOptions {
  /** False in a command that answers once and ends. */
  readonly isServing?: boolean;
  /** Set when a program may register tools after the start. */
  readonly takesCode?: boolean;
  readonly plugins?: readonly Plugin[];
  /** Reads the configuration file again. */
  readonly reread?: () => Promise<ConfigDocument>;
}

/** The changed keys that take effect only after a restart. */
export function keysNeedingRestart(before: Settings, after: Settings): string[] {
  return (['host', 'port', 'store', 'redis'] as const).filter((key) => before[key] !== after[key]);
}

/** A configuration applied to a registry. Every command and surface runs on one. */
export class Runtime {
  readonly activity = new Activity();
  /** The files and folders that a reload would read. */
  readonly dependencies = new Set<string>();
  /** Replaced whole by each reload. */
  settings: Settings = settingsSchema.parse({});
  routes: RouteTable = routeTable([]);
  readonly access: AccessControl;
  readonly parts: Parts;
  readonly log: Logger;
  readonly recent: RecentCalls;
  /** Set with `redis`. Like the store, it stays until a restart. */
  sharing: Sharing | undefined;
  #storage: Storage | undefined;
  #running: Configuration | undefined;
  readonly #live: LiveConfiguration;
  readonly #logs = new Map<string, SourceLog>();
  /** Each part's entries, as the catalogue has them. */
  #mounted = new Map<Feature, Feature['entries']>();
  #loggedRestrictions: readonly string[] = [];
  #isReviewDue = false;
  readonly #stopReviewing: () => void;

  constructor(
    readonly registry: ToolRegistry,
    readonly options: RuntimeOptions = {},
  ) {
    const { inventory } = registry;
    this.log = createLogger(inventory.redactor);
    this.recent = new RecentCalls(inventory.redactor);
    this.parts = new Parts(inventory);
    this.#stopReviewing = inventory.onChange(() => void this.#reviewSoon());
    this.access = new AccessControl(new Authenticator(() => this.storage.store, this.log), this.settings);
    this.#live = new LiveConfiguration(
      {
        log: this.log,
        redactor: inventory.redactor,
        dependsOn: (path) => this.dependencies.add(path),
        adopt: (configuration, paths, restart) => this.#adopt(configuration, { paths, restart, isUnattended: !paths }),
        adoptAuth: (auth) => this.#follow({ ...this.settings, auth }),
      },
      options.plugins,
    );
  }

  get storage(): Storage {
    if (!this.#storage) throw new Error('No configuration has been applied.');
    return this.#storage;
  }

  get situation(): Situation {
    if (!this.#running) throw new Error('No configuration has been applied.');
    return { configuration: this.#running, parts: this.parts.open, catalogue: this.registry.inventory.catalogue };
  }

  /** Logs each restriction that has stopped matching anything. */
  logIdleRestrictions(): void {
    const lines = idleRestrictions(this.situation);
    for (const line of lines) if (!this.#loggedRestrictions.includes(line)) this.log.warn(line);
    this.#loggedRestrictions = lines;
  }

  /** Applies the first configuration. If it throws, nothing is left open. */
  async open(document: ConfigDocument): Promise<this> {
    await this.apply(document).catch(async (failure) => {
      await this.close();
      throw failure;
    });
    return this;
  }

  /** Reloads. `changed` lists the files that have changed. If it throws, the last good configuration still serves. */
  apply(document: ConfigDocument, changed: readonly string[] = []): Promise<void> {
    return this.#live.apply(document, changed);
  }

  /** Reopens a source with the file's current settings. If it throws, the old one still serves. */
  async restart(name: string): Promise<void> {
    if (this.options.reread) return this.#live.apply(await this.options.reread(), [], name);
    return this.#live.inTurn(async () => this.#running && this.#adopt(this.#running, { restart: name }));
  }

  /** A source's messages and output, which outlive reloads. */
  logOf(source: string): SourceLog {
    const log = this.#logs.get(source) ?? new SourceLog(this.log, this.registry.inventory.redactor);
    this.#logs.set(source, log);
    return log;
  }

  /** Waits for running calls, then closes everything and leaves the registry as it was found. */
  async close(): Promise<void> {
    const { inventory } = this.registry;
    await this.activity.drain();
    await this.#live.close();
    this.#running = undefined;
    this.#stopReviewing();
    inventory.mount(this, undefined);
    if (storageOf.get(inventory) === this.#storage) storageOf.delete(inventory);
    await this.parts.close();
    await this.#storage?.store.close();
    await this.sharing?.close();
  }

  async #adopt(configuration: Configuration, change: Change): Promise<void> {
    const { document, settings } = configuration;
    this.access.vet(settings);
    for (const plugin of configuration.plugins) await plugin.checkOverrides?.(settings.overrides, settings.auth);
    const keysBefore = this.#running?.settings.secretKey;
    if (!this.#storage) {
      // A part may use the store as it opens, and the store must know its key by then.
      this.settings = settings;
      this.#storage = new Storage(settings.store, document.directory, () => this.settings, this.access.authenticator);
      if (settings.redis) {
        const { openSharing } = await import('./sharing.js');
        const isolatesCallers = (): boolean => this.parts.open.some(({ part }) => part.isolatesCallers);
        this.sharing = await openSharing(settings.redis, this.#storage.store, this.log, isolatesCallers);
      }
    }
    const hostFor = (plan: Plan): Host => this.#hostFor(plan, configuration);
    await this.parts.reconcile(configuration, change, hostFor, (parts) => {
      const routes = routeTable(parts.flatMap(({ part }) => part.routes ?? []));
      const vet = (catalogue: Catalogue): void =>
        refuseUnknownNames({ configuration, parts, catalogue }, this.options.takesCode ?? false);
      // Names are checked only for a new document. A rotated secret must not fail because a source dropped a tool.
      this.#mount(parts, settings, change.paths && vet);
      this.routes = routes;
      this.#running = configuration;
      storageOf.set(this.registry.inventory, this.storage);
      this.#follow(settings);
    });
    const mayRotate = keysBefore !== undefined || Array.isArray(settings.secretKey) || this.storage.store.isInUse;
    if (mayRotate && String(keysBefore) !== String(settings.secretKey)) {
      await this.storage.store.rotateKey().catch((failure) => this.log.warn(`secretKey: ${failure.message}`));
    }
  }

  async #reviewSoon(): Promise<void> {
    if (this.#isReviewDue || !this.options.isServing) return;
    this.#isReviewDue = true;
    await this.registry.inventory.startup.forAll();
    // Code that awaited the start registers its tools first.
    await nextTurn();
    this.#isReviewDue = false;
    if (this.#running) this.logIdleRestrictions();
  }

  #follow(settings: Settings): void {
    this.settings = settings;
    this.access.follow(settings);
  }

  #mount(parts: readonly OpenPart[], settings: Settings, vet?: (next: Catalogue) => void): void {
    const byName = (some: OpenPart[]): Map<string, Feature> => new Map(some.map(({ name, part }) => [name, part]));
    const layer = {
      sources: byName(parts.filter(isSource)),
      features: byName(parts.filter((part) => !isSource(part))).set('recent calls', this.recent),
      overrides: compileOverrides(settings.overrides),
      policy:
        typeof settings.auth === 'object'
          ? new Policy(
              settings.auth.roles,
              (value) => !isDeepStrictEqual(this.registry.inventory.redactor.value(value), value),
            )
          : undefined,
      limiter: this.sharing?.limiter,
      discovery: settings.discovery,
      log: this.log,
    };
    this.registry.inventory.mount(this, layer, vet);
    void this.#reviewSoon();
    this.#mounted = new Map(parts.map(({ part }) => [part, part.entries]));
    this.#logHealth(parts);
  }

  #logHealth(parts: readonly OpenPart[]): void {
    for (const { name, part } of parts.filter(isSource)) {
      if (part.problem || !part.starting) this.logOf(name).follow(name, part.problem);
    }
  }

  /** The catalogue reads each part's health directly, so it is rebuilt only when a part's entries change. */
  #noteChange(name: string): void {
    const { open } = this.parts;
    try {
      const hasNewEntries = open.some((one) => one.name === name && one.part.entries !== this.#mounted.get(one.part));
      if (hasNewEntries && this.#running) this.#mount(open, this.settings);
      else this.#logHealth(open);
    } catch (failure) {
      this.logOf(name).error(`The new tools of "${name}" are not served: ${messageOf(failure)}`);
    }
  }

  #hostFor(plan: Plan, configuration: Configuration): Host {
    const { name, plugin } = plan;
    const { inventory } = this.registry;
    const { store, links } = this.storage;
    const log = this.logOf(name);
    return {
      name,
      directory: configuration.document.directory,
      isServing: this.options.isServing ?? false,
      log,
      redactor: inventory.redactor,
      inventory,
      store: plugin?.migrations ? store.withMigrations(plugin.key, plugin.migrations) : store,
      auth: () => this.settings.auth,
      overrides: configuration.settings.overrides,
      keyOf: (holder) => this.access.authenticator.keyOf(holder),
      inBackground: (work) => {
        if (this.activity.draining) return;
        this.activity.enter();
        void work()
          .catch((failure) => log.error(`The background work of "${name}" failed.`, failure))
          .finally(() => this.activity.leave());
      },
      sharedCache: () => this.sharing?.cacheFor(configuration),
      stderr: (text) => log.stderr(text),
      dependsOn: (path) => {
        this.dependencies.add(path);
        this.parts.noteRead(plan, path);
      },
      changed: () => this.#noteChange(name),
      linkTo: (download, call) => links.to(download, call),
      readSecret: (path) => this.#live.vault.read(path),
      refreshSecrets: () => this.#live.refreshSecrets(),
      credentialsOf: (principal, source = name, logins = undefined) =>
        new PersonalCredentials(source, principal, () => this.#live.vault, inventory.redactor, logins),
      publicUrl: () => this.settings.publicUrl,
      whyDisabled: (source) => this.#running?.disabled.get(source),
    };
  }
}
