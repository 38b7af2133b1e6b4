import { DurableObject } from "cloudflare:workers";
import type { Token } from "@cloudflare/workers-oauth-provider";
import { migrate } from "../hub/tables/migrate.ts";
import type { KeyListing } from "../protocol/keys.ts";
import type { Settings } from "../settings.ts";
import { configuredKeys, findConfiguredKey } from "./configured-keys.ts";
import { createKey, findKey, findKeyById, type Identity, keysTable, listKeys, revokeKey } from "./keys.ts";
import type { createProvider } from "./oauth/provider.ts";
import { createOAuthStore, oauthTable } from "./oauth/store.ts";

/** Holds keys, OAuth clients and grants. Every secret is stored only as a hash. */
export class Auth extends DurableObject<Settings> {
  readonly #sql = this.ctx.storage.sql;
  readonly #store = createOAuthStore(this.#sql);
  #provider?: ReturnType<typeof createProvider>;

  constructor(state: DurableObjectState, settings: Settings) {
    super(state, settings);
    migrate(state.storage, [keysTable, oauthTable]);
  }

  #findKeyById(id: string): Identity | undefined {
    return findKeyById(this.#sql, id) ?? configuredKeys(this.env).find(({ identity }) => identity.id === id)?.identity;
  }

  /** Serves the OAuth endpoints. The request's URL has the origin that the client sees. */
  override async fetch(request: Request): Promise<Response> {
    // Loaded on first use, to keep it out of the Worker's start-up.
    const { createProvider } = await import("./oauth/provider.ts");
    this.#provider ??= createProvider({
      settings: this.env,
      store: this.#store,
      findKey: (secretHash) => findConfiguredKey(this.env, secretHash) ?? this.findKey(secretHash),
      findKeyById: (id) => this.#findKeyById(id),
    });
    return this.#provider(request, this.ctx);
  }

  /**
   * Reads the provider's record of a token, by its documented key. The provider's own check would also decrypt
   * properties that Fermiac does not use, which costs more than the rest of a quick call.
   */
  findToken(keyId: string, grantId: string, secretHash: string): Identity | undefined {
    const record: Token | null = this.#store.get(`token:${keyId}:${grantId}:${secretHash}`, { type: "json" });
    const key = record && record.expiresAt * 1000 > Date.now() ? this.#findKeyById(keyId) : undefined;
    if (!record || !key) return undefined;
    return { ...key, token: { origin: new URL(String(record.audience)).origin, expires: record.expiresAt * 1000 } };
  }

  createKey(user: string, kind: KeyListing["kind"]) {
    return createKey(this.#sql, user, kind);
  }

  listKeys() {
    return listKeys(this.#sql);
  }

  findKey(secretHash: string): Identity | undefined {
    return findKey(this.#sql, secretHash);
  }

  revokeKey(id: string): void {
    revokeKey(this.#sql, id);
    this.#store.endSignIns(id);
  }
}
