import type { Principal } from '../access/principal.js';
import type { Call } from '../call.js';
import type { Offer } from '../catalogue/inventory.js';
import type { Redactor } from '../redaction/redactor.js';
import type { Download, Link } from './download.js';
import type { Logger } from './logger.js';

/** Something that offers tools, resources and prompts, and owns whatever they need to run. */
export interface Source<Settings = unknown> extends Offer {
  /** Whether it can take these settings while it runs, as it should a rotated key. If not, it is opened anew. */
  accepts?(settings: Settings): boolean;
  /** Takes settings that it accepts. */
  reconfigure?(settings: Settings): void;
  /** Tries what its tools need, with no call that writes or costs money. Rejects with the problem and its cure. */
  check?(): Promise<void>;
  close?(): Promise<void>;
}

/** One caller's credentials for one source. */
export interface CallerCredentials {
  /** Why the catalogue's account went without a secret. A caller is refused instead. */
  readonly missing?: string;
  /** The settings with the caller's id and secrets in their blanks: the same object until one changes. */
  fill<Settings extends object>(settings: Settings): Promise<Settings>;
  /** Reads this caller's secrets again, as after a 401. Never rejects. */
  refresh(): Promise<void>;
}

/** What the gateway lends to a source. */
export interface SourceHost {
  /** What the configuration's paths are relative to. */
  readonly directory: string;
  readonly log: Logger;
  readonly redactor: Redactor;
  /** Takes what a child process writes to its stderr, for the console. */
  stderr?(text: string): void;
  /** Names a file or folder whose change should reload this source, under `--watch`. */
  dependsOn(path: string): void;
  /** Says that the source's `definitions` or `problem` are now others. */
  changed(): void;
  linkTo(download: Download, call: Call): Promise<Link>;
  /** Reads the secrets again. Resolves once sources have been given any that changed. */
  refreshSecrets(): Promise<void>;
  credentialsOf(principal: Principal): CallerCredentials;
}

/**
 * Opens one named entry of a source's configuration key. It throws for a mistake in the settings.
 * For a service that is slow or down it resolves soon all the same, with a `problem`, and calls `changed` later.
 */
export type OpenSource<Settings> = (name: string, settings: Settings, host: SourceHost) => Promise<Source<Settings>>;
