// The part of Workers KV that the OAuth provider uses, on SQLite. Unlike KV, it shows a revocation everywhere at once.
import type { Table } from "../../hub/tables/migrate.ts";

export const oauthTable: Table = {
  name: "oauth",
  migrations: [
    `CREATE TABLE oauth (key TEXT PRIMARY KEY, value TEXT NOT NULL, metadata TEXT, expires_at INTEGER);
     CREATE INDEX oauth_expiry ON oauth (expires_at)`,
  ],
};

/** Anyone may register a client, so only this many that nobody is signed in to are kept. */
const MOST_UNUSED_CLIENTS = 1000;

/** Sorts after any character of a key, so that a prefix is a range of the index. */
const PAST_PREFIX = "\u{10FFFF}";
const UNDER_PREFIX = `key >= ?1 AND key < ?1 || '${PAST_PREFIX}'`;
const UNEXPIRED = "(expires_at IS NULL OR expires_at > ?2)";

const nowInSeconds = () => Math.floor(Date.now() / 1000);

interface PutOptions {
  expiration?: number;
  expirationTtl?: number;
  metadata?: unknown;
}

export type OAuthStore = ReturnType<typeof createOAuthStore>;

export function createOAuthStore(sql: SqlStorage) {
  function forgetUnusedClients(prefix: string): void {
    sql.exec(
      `DELETE FROM oauth WHERE key IN (
         SELECT key FROM oauth WHERE ${UNDER_PREFIX}
         AND key NOT IN (SELECT 'client:' || (value ->> 'clientId') FROM oauth WHERE key GLOB 'grant:*')
         ORDER BY rowid DESC LIMIT -1 OFFSET ${MOST_UNUSED_CLIENTS})`,
      prefix,
    );
  }

  return {
    get(key: string, options?: { type: "json" }) {
      const [row] = sql.exec<{ value: string }>(
        `SELECT value FROM oauth WHERE key = ?1 AND ${UNEXPIRED}`,
        key,
        nowInSeconds(),
      );
      if (!row) return null;
      return options?.type === "json" ? JSON.parse(row.value) : row.value;
    },

    put(key: string, value: string, { expiration, expirationTtl, metadata }: PutOptions = {}): void {
      const expiresAt = expirationTtl === undefined ? expiration : nowInSeconds() + expirationTtl;
      sql.exec("DELETE FROM oauth WHERE expires_at <= ?", nowInSeconds());
      sql.exec(
        "INSERT OR REPLACE INTO oauth VALUES (?, ?, ?, ?)",
        key,
        value,
        JSON.stringify(metadata ?? null),
        expiresAt ?? null,
      );
      const clientPrefix = key.match(/^(client|cimd):/)?.[0];
      if (clientPrefix) forgetUnusedClients(clientPrefix);
    },

    delete(key: string): void {
      sql.exec("DELETE FROM oauth WHERE key = ?", key);
    },

    /** Always one page: the provider lists only one key's grants, or one grant's tokens. */
    list({ prefix }: { prefix: string }) {
      const rows = sql.exec<{ key: string; metadata: string }>(
        `SELECT key, metadata FROM oauth WHERE ${UNDER_PREFIX} AND ${UNEXPIRED}`,
        prefix,
        nowInSeconds(),
      );
      return {
        keys: Array.from(rows, ({ key, metadata }) => ({ name: key, metadata: JSON.parse(metadata) })),
        list_complete: true,
      };
    },

    deleteAll(prefix: string): void {
      sql.exec(`DELETE FROM oauth WHERE ${UNDER_PREFIX}`, prefix);
    },
  };
}
