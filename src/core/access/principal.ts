/** Who is calling. */
export interface Principal {
  readonly id: string;
  /**
   * How the caller is known: not at all, as code or a command in this process,
   * by an API key, by an OpenID provider's token, or as the user of the application that hosts the routes.
   */
  readonly via: 'anonymous' | 'local' | 'key' | 'oidc' | 'app';
  readonly roles: readonly string[];
}

export const ANONYMOUS: Principal = Object.freeze({ id: 'anonymous', via: 'anonymous', roles: [] });
export const LOCAL: Principal = Object.freeze({ id: 'local', via: 'local', roles: [] });

/** What a caller's sessions and counters are filed under. A key and a user may share an id. */
export function ownerOf(principal: Principal): string {
  return `${principal.via}:${principal.id}`;
}
