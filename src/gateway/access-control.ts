import type { Authenticator } from '../platform/auth/authenticator.js';
import { challengeFor } from '../platform/auth/discovery.js';
import { HostGuard, isLoopback } from '../platform/http/guard.js';
import type { AccessRules } from '../platform/http/router.js';
import type { Settings } from './settings.js';

/** Keeps the host and caller checks in step with the settings, and rejects settings that would expose the gateway. */
export class AccessControl {
  rules: AccessRules;
  /** Set once the gateway takes calls from the network. A reload may not leave that address unguarded. */
  exposedAt: string | undefined;

  constructor(
    readonly authenticator: Authenticator,
    private settings: Settings,
  ) {
    this.rules = this.#build();
  }

  /** Call before taking calls from the network at `host`. */
  expose(host: string): void {
    refuseOpenExposure(this.settings, host);
    this.exposedAt = host;
    this.rules = this.#build();
  }

  /** Throws for settings that must not replace the running ones. */
  vet(next: Settings): void {
    if (!this.exposedAt) return;
    refuseOpenExposure(next, this.exposedAt);
    // A half-saved configuration file may lack `auth`, and must not open the gateway to everyone.
    if (typeof this.settings.auth === 'object' && next.auth === undefined) {
      throw new Error('`auth` is gone. To let anyone call, write `auth: none`, or restart.');
    }
  }

  follow(settings: Settings): void {
    this.settings = settings;
    this.rules = this.#build();
  }

  #build(): AccessRules {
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
