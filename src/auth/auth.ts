import { DurableObject } from "cloudflare:workers";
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
  #provider?: Promise<ReturnType<typeof createProvider>>;

  constructor(state: DurableObjectState, settings: Settings) {
    super(state, settings);
    migrate(state.storage, [keysTable, oauthTable]);
  }

  /** Loaded on first use, to keep it out of the Worker's start-up. */
  #oauth() {
    this.#provider ??= import("./oauth/provider.ts").then(({ createProvider }) =>
      createProvider({
        settings: this.env,
        store: this.#store,
        findKey: (secretHash) => findConfiguredKey(this.env, secretHash) ?? this.findKey(secretHash),
        findKeyById: (id) =>
          findKeyById(this.#sql, id) ?? configuredKeys(this.env).find(({ identity }) => identity.id === id)?.identity,
      }),
    );
    return this.#provider;
  }

  /** Serves the OAuth endpoints. The request's URL has the origin that the client sees. */
  override async fetch(request: Request): Promise<Response> {
    return (await this.#oauth()).fetch(request, this.ctx);
  }

  async findToken(token: string): Promise<Identity | undefined> {
    return (await this.#oauth()).findToken(token);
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
