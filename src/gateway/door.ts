import type { Authenticator } from '../platform/auth/authenticator.js';
import { challengeFor } from '../platform/auth/discovery.js';
import { HostGuard, isLoopback } from '../platform/http/guard.js';
import type { Door } from '../platform/http/router.js';
import type { Settings } from './settings.js';

/** Keeps the door in step with the settings, and refuses those that would let in too many. */
export class Doorkeeper {
  door: Door;
  /** Set once the gateway takes calls from the network. A reload may not leave that address unguarded. */
  exposedAt: string | undefined;

  constructor(
    readonly authenticator: Authenticator,
    private settings: Settings,
  ) {
    this.door = this.#build();
  }

  /** Call before taking calls from the network at `host`. */
  expose(host: string): void {
    refuseOpenExposure(this.settings, host);
    this.exposedAt = host;
    this.door = this.#build();
  }

  /** Throws for settings that must not replace the running ones. */
  vet(next: Settings): void {
    if (!this.exposedAt) return;
    refuseOpenExposure(next, this.exposedAt);
    // A file that is caught half saved has no `auth`, and must not open the door.
    if (typeof this.settings.auth === 'object' && next.auth === undefined) {
      throw new Error('`auth` is gone. To let anyone call, write `auth: none`, or restart.');
    }
  }

  follow(settings: Settings): void {
    this.settings = settings;
    this.door = this.#build();
  }

  #build(): Door {
    const { authenticator } = this;
    const settings = { ...this.settings, host: this.exposedAt ?? this.settings.host };
    authenticator.configure(settings.auth);
    return {
      guard: new HostGuard(settings),
      authenticate: (headers) => authenticator.authenticate(headers),
      challenge: (request, endpoint, refusal) => challengeFor(settings, request, endpoint, refusal),
    };
  }
}

function refuseOpenExposure({ auth, publicUrl }: Settings, host: string): void {
  if (auth !== undefined || (isLoopback(host) && !publicUrl)) return;
  throw new Error(
    `Anyone who can reach ${publicUrl ?? host} could call every tool. Set \`auth\` with a key, or write \`auth: none\` to allow that.`,
  );
}
