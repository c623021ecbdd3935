// The one contract for sources and features, built in or not.
import { z } from 'zod';
import type { Principal } from '../core/access/principal.js';
import type { Call } from '../core/call.js';
import type { SharedCache } from '../core/call-cache.js';
import type { Offer } from '../core/catalogue/entry.js';
import type { Inventory } from '../core/catalogue/inventory.js';
import type { ToolOverride } from '../core/catalogue/overrides.js';
import type { Awaitable } from '../core/definitions.js';
import type { JsonObject } from '../core/json.js';
import type { Logger } from '../core/logger.js';
import type { Middleware } from '../core/middleware.js';
import type { Redactor } from '../core/redaction/redactor.js';
import type { Schema } from '../core/schema/schema.js';
import type { Account, CallerLogin, CallerLogins } from './accounts/account.js';
import type { Key as ApiKey } from './auth/key-ring.js';
import type { AuthSettings } from './auth/settings.js';
import { strictSchema } from './config/fields.js';
import type { Route } from './http/route.js';
import type { Download, Link } from './links/download.js';
import type { Migrations, Store } from './store/store.js';

/** What `open` returns. `close` must undo everything that `open` did, because the reload may still fail. */
export interface Part<Settings = unknown> extends Offer {
  readonly routes?: readonly Route[];
  /** The sources at which each caller has an account of their own, by name. */
  readonly accounts?: ReadonlyMap<string, Account>;
  /**
   * Whether it keeps per-caller state in this process. If so, each caller must always be routed to the same replica.
   */
  readonly isolatesCallers?: boolean;
  /** Called once the whole configuration has been accepted. Background work begins here. */
  start?(): void;
  /** Whether it can stay open through a reload that has these settings. By default it stays only if they are equal. */
  accepts?(settings: Settings): boolean;
  /** Applies new settings, after `accepts` has returned true for them. */
  reconfigure?(settings: Settings): void;
  /** Warnings about settings that are valid but probably unintended. */
  warnings?(): Awaitable<string[]>;
  /** Called once its running calls have ended. */
  close?(): Awaitable<void>;
}

export type Feature<Settings = unknown> = Part<Settings> & Middleware;

/** One caller's credentials for one source. */
export interface CallerCredentials {
  /**
   * Why a secret could not be read for the account that lists the source's tools. A real caller gets an error instead.
   */
  readonly missing?: string;
  /** The sign-in that `fill` last used, where the caller has connected an account. */
  readonly login?: CallerLogin;
  /** Fills the placeholders with the caller's id and secrets. Returns the same object until a value changes. */
  fill<Settings extends object>(settings: Settings): Promise<Settings>;
  /** Reads this caller's secrets again, as after a 401. Never rejects. */
  refresh(): Promise<void>;
}

/** The services that the gateway provides to a plug-in. */
export interface Host {
  /** The source's name, or the feature's key. */
  readonly name: string;
  /** What the configuration's paths are relative to. */
  readonly directory: string;
  /** False in a one-off command, such as `toolyard call`. */
  readonly isServing: boolean;
  readonly log: Logger;
  readonly redactor: Redactor;
  /** The catalogue, and notifications of its changes. */
  readonly inventory: Inventory;
  /** The store, including the tables from the plug-in's `migrations`. */
  readonly store: Store;
  /** The current value of the `auth` key. */
  auth(): AuthSettings | undefined;
  /** The `overrides` key of the configuration that the part was opened for. */
  readonly overrides: Readonly<Record<string, ToolOverride>>;
  /** Returns the caller's current API key, if it is still valid. */
  keyOf(holder: Principal): Promise<ApiKey | undefined>;
  /** Starts work that the gateway waits for at shutdown. During shutdown, the work is not started. */
  inBackground(work: () => Promise<void>): void;
  /** Returns the cache that replicas share, if there is one. */
  sharedCache(): SharedCache | undefined;
  /** Records a child process's stderr, for display in the console. */
  stderr(text: string): void;
  /** Registers a file or folder. Under `--watch`, a change to it reopens this part. */
  dependsOn(path: string): void;
  /** Tells the gateway that the part's `entries` or `problem` have changed. */
  changed(): void;
  linkTo(download: Download, call: Call): Promise<Link>;
  readSecret(path: string): Awaitable<Readonly<JsonObject>>;
  /** Rereads the secrets. Resolves once the parts have received any changed values. */
  refreshSecrets(): Promise<void>;
  credentialsOf(principal: Principal, source?: string, logins?: CallerLogins): CallerCredentials;
  /** The current value of the `publicUrl` key. */
  publicUrl(): string | undefined;
  /** Why a source's entry was left out of the settings, if it was. */
  whyDisabled(source: string): string | undefined;
}

type SettingsOf<S> = S extends z.ZodType ? z.output<S> : S extends Schema<infer Settings> ? Settings : undefined;
type ZodOf<S> = S extends z.ZodType ? S : z.ZodType;

interface PluginOptions<Key extends string, S, P> {
  /** The plug-in's key in toolyard.yaml. */
  readonly key: Key;
  /**
   * Keep the schema's imports light, because it is loaded even if the plug-in is unused. `open` can import the rest.
   */
  readonly schema?: S;
  /**
   * Migrations for the plug-in's tables, one item per version. Never change a released item; add a new item instead.
   */
  readonly migrations?: Migrations;
  /** Throws if the settings are wrong. If a service is slow or down, it returns a part with a `problem` instead. */
  open(settings: SettingsOf<S>, host: Host): Awaitable<P | undefined>;
}

interface SourceOptions<Key extends string, S> extends PluginOptions<Key, S, Part<SettingsOf<S>>> {
  /** By default, the key holds named sources and `schema` describes each. With `name`, the key is a single source. */
  readonly name?: string;
  /** Set this if a single source's key still holds named entries, so that each entry can be disabled separately. */
  readonly hasNamedEntries?: boolean;
  readonly nameSchema?: z.ZodString;
  /** The key's description, which editors show. */
  readonly description?: string;
  /** Whether this field of an entry may use `${caller.id}`, and so differ between callers. */
  allowsCaller?(field: PropertyKey | undefined, entry: JsonObject): boolean;
}

interface FeatureOptions<Key extends string, S, Overrides> extends PluginOptions<Key, S, Feature<SettingsOf<S>>> {
  /** The keys that it adds to each tool's `overrides`. */
  readonly overrides?: Overrides;
  /** Runs at each load, for checks that a schema cannot express. If it throws, the configuration is rejected. */
  checkOverrides?(overrides: Record<string, ToolOverride>, auth: AuthSettings | undefined): Awaitable<void>;
}

export interface Plugin<Key extends string = string, KeySchema = z.ZodType | undefined, Overrides = object>
  extends Omit<SourceOptions<Key, z.ZodType>, 'schema' | 'open'> {
  readonly kind: 'source' | 'feature';
  /** The schema of the whole key. Without a schema, the plug-in has no key in the configuration. */
  readonly schema: KeySchema;
  readonly overrides?: Overrides;
  checkOverrides?(overrides: Record<string, ToolOverride>, auth: AuthSettings | undefined): Awaitable<void>;
  open(settings: unknown, host: Host): Awaitable<Feature | undefined>;
}

export function defineSource<const Key extends string, S extends Schema>(
  options: SourceOptions<Key, S> & { schema: S; name: string },
): Plugin<Key, ZodOf<S>, object>;
export function defineSource<const Key extends string, S extends Schema>(
  options: SourceOptions<Key, S> & { schema: S },
): Plugin<Key, z.ZodDefault<z.ZodRecord<z.ZodString, ZodOf<S>>>, object>;
export function defineSource(options: SourceOptions<string, Schema>): Plugin<string, z.ZodType, object> {
  const { name, nameSchema = z.string(), description = 'Sources, by name.' } = options;
  const one = strictSchema(options.schema ?? z.object({}));
  const schema = name ? one : z.record(nameSchema, one).default({}).describe(description);
  return { hasNamedEntries: !name, ...options, kind: 'source', schema };
}

export function defineFeature<const Key extends string, S extends Schema | undefined = undefined, Overrides = object>(
  options: FeatureOptions<Key, S, Overrides>,
): Plugin<Key, S extends undefined ? undefined : ZodOf<S>, Overrides>;
export function defineFeature(options: FeatureOptions<string, Schema, z.ZodRawShape>): Plugin {
  const schema = options.schema && strictSchema(options.schema);
  // Each rule in `overrides` sets only some keys.
  const overrides = Object.entries(options.overrides ?? {}).map(([key, one]) => [key, optionalOf(one as z.ZodType)]);
  return {
    ...options,
    kind: 'feature',
    // A feature is opened even if its key is absent, so an absent group gets its defaults.
    schema: schema && isGroup(schema) ? schema.prefault({}) : schema,
    overrides: Object.fromEntries(overrides),
  };
}

function optionalOf(schema: z.ZodType): z.ZodType {
  return strictSchema(schema instanceof z.ZodOptional ? schema : schema.optional());
}

function isGroup(schema: unknown): boolean {
  return schema instanceof z.ZodObject || (schema instanceof z.ZodPipe && isGroup(schema.in));
}
