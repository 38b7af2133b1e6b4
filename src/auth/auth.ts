import { DurableObject } from "cloudflare:workers";
import { migrate } from "../hub/tables/migrate.ts";
import type { KeyListing } from "../protocol/keys.ts";
import type { Settings } from "../settings.ts";
import { createKey, findKey, keysTable, listKeys, revokeKey } from "./keys.ts";

/** Holds keys, stored only as hashes. */
export class Auth extends DurableObject<Settings> {
  constructor(state: DurableObjectState, settings: Settings) {
    super(state, settings);
    migrate(state.storage, [keysTable]);
  }

  createKey(user: string, kind: KeyListing["kind"]) {
    return createKey(this.ctx.storage.sql, user, kind);
  }

  listKeys() {
    return listKeys(this.ctx.storage.sql);
  }

  findKey(secretHash: string) {
    return findKey(this.ctx.storage.sql, secretHash);
  }

  revokeKey(id: string): void {
    revokeKey(this.ctx.storage.sql, id);
  }
}
