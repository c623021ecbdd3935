// The types shared by the Keys, Roles and Approvals pages and their routes. This file imports nothing, so that browser
// code can use it.

export interface KeySummary {
  name: string;
  roles: readonly string[];
  state: 'active' | 'expired' | 'revoked';
  createdAt: string;
  expiresAt: string | null;
}

/** `GET api/keys` */
export interface Keys {
  keys: KeySummary[];
  /** The roles that a key can be given. */
  roles: string[];
}

export interface RoleItem {
  kind: 'tool' | 'resource' | 'prompt';
  name: string;
  source: string;
  readOnly: boolean;
  /** Why the chosen roles may not use it. Unset if they may. */
  whyHidden?: string;
}

/** `GET api/roles?role=NAME` */
export interface RoleView {
  roles: string[];
  items: RoleItem[];
}

/** `GET api/approvals` */
export interface PendingCalls {
  calls: { id: string; caller: string; via: string; tool: string; arguments: unknown; expiresAt: string }[];
}
