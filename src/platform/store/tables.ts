/** The tables as the last migration leaves them. Times are milliseconds since 1970. */
export interface Tables {
  store_version: { version: number };
  plugin_versions: { plugin: string; version: number };
  /** Random keys that all processes of one gateway share. */
  signing_keys: { name: string; key: string };
  /** `entries` is JSON lines compressed with Brotli, and `last_at` the time of its newest. */
  audit_batches: { id: number; last_at: number; entries: Uint8Array };
  /** A row stays when its key is revoked or expires. */
  api_keys: {
    digest: string;
    name: string;
    role: string;
    /** A JSON array that replaces `role` for a key with several roles. */
    roles: string | null;
    /** Counts role changes, so that running gateways can detect a change. */
    role_changes?: number;
    created_at: number;
    expires_at: number | null;
    revoked_at: number | null;
  };
  results: {
    id: string;
    owner: string;
    media_type: string;
    bytes: number;
    /**
     * Only a `ready` result is complete. An `expired` row has no chunks, and remains so that reads can report the
     * expiry.
     */
    state: 'writing' | 'ready' | 'expired';
    created_at: number;
    expires_at: number;
  };
  /** `state` and `message` are JSON, which can hold what a text column can't, such as NUL. */
  conversations: { owner: string; conversation: string; state: string; bytes: number; used_at: number };
  conversation_messages: { owner: string; conversation: string; position: number; message: string };
  /** The turns that are running or waiting. The lowest position runs. */
  conversation_tickets: { id: string; owner: string; conversation: string; position: number; expires_at: number };
  /** `vector` holds 32-bit floats, and `digest` is the hash of the embedded text. */
  tool_vectors: { model: string; digest: string; vector: Uint8Array; used_at: number };
  /** `key` is encrypted with the secret key. */
  data_keys: { id: number; key: string };
  /** Has a row while the database's files may still contain secrets that are unencrypted or use an old key. */
  scrub_requests: { id: string };
  /** `login` is sealed JSON. Until `leased_until`, one process is refreshing it. */
  upstream_logins: { id: string; login: string; leased_until: number };
  result_chunks: { result_id: string; position: number; data: Uint8Array };
}
