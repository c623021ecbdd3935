// The types that the command and the console use. This file has no imports, because the console's page shares it.

/** Each value is JSON text, and is unset where the field is absent. */
export interface Difference {
  readonly path: string;
  readonly before?: string;
  readonly after?: string;
}

export interface Change {
  readonly source: string;
  /** Such as `tool read_file`, `prompt review` or `instructions`. */
  readonly item: string;
  readonly kind: 'added' | 'changed' | 'removed';
  readonly differences: readonly Difference[];
}

export interface PastChange extends Change {
  /** In milliseconds since 1970. */
  readonly at: number;
}

export interface ChangeReport {
  readonly isLocked: boolean;
  readonly heldBack: readonly Change[];
  /** The newest first. */
  readonly history: readonly PastChange[];
}
