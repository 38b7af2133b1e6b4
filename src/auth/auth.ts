import { DurableObject } from "cloudflare:workers";
import type { Token } from "@cloudflare/workers-oauth-provider";
import { migrate } from "../hub/tables/migrate.ts";
import type { ConnectedApp, KeyListing } from "../protocol/keys.ts";
import { randomHex } from "../protocol/names.ts";
import type { Settings } from "../settings.ts";
import { configuredKeys, findConfiguredKey } from "./configured-keys.ts";
import {
  createKey,
  findKey,
  findKeyById,
  hashSecret,
  type Identity,
  isKnownUser,
  keysTable,
  lastRevocation,
  listKeys,
  revokeKey,
} from "./keys.ts";
import { createApps } from "./oauth/apps.ts";
import type { createProvider } from "./oauth/provider.ts";
import { createOAuthStore, oauthTable } from "./oauth/store.ts";
import { checkTypedKey, type KeyServices } from "./typed-keys.ts";

const sessionKey = (token: string): string => `session:${token.split(".", 1)[0]}:${hashSecret(token)}`;

/** Holds keys, sign-ins to the pages, OAuth clients and grants. Every secret is stored only as a hash. */
export class Auth extends DurableObject<Settings> {
  readonly #sql = this.ctx.storage.sql;
  readonly #store = createOAuthStore(this.#sql);
  readonly #apps = createApps(this.#store);
  readonly #keyServices: KeyServices = {
    settings: this.env,
    store: this.#store,
    findKey: (secretHash) => findConfiguredKey(this.env, secretHash) ?? this.findKey(secretHash),
  };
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
      ...this.#keyServices,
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
    this.#apps.noteUse(`${keyId}:${grantId}`);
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

  isKnownUser(user: string): boolean {
    return isKnownUser(this.#sql, user);
  }

  lastRevocation(user: string): string | null {
    return lastRevocation(this.#sql, user);
  }

  revokeKey(id: string): void {
    revokeKey(this.#sql, id);
    for (const kind of ["grant", "token", "session"]) this.#store.deleteAll(`${kind}:${id}:`);
  }

  /** Signs a user or the operator in to the pages, and returns the token for their cookie. */
  startSession(secret: string, address: string, seconds: number): string | undefined {
    const key = checkTypedKey(this.#keyServices, { secret, address, kinds: ["user", "admin"] });
    if (!key) return undefined;
    const token = `${key.id}.${randomHex(48)}`;
    this.#store.put(sessionKey(token), key.id, { expirationTtl: seconds });
    return token;
  }

  findSession(token: string): Identity | undefined {
    const keyId: string | null = this.#store.get(sessionKey(token));
    return keyId ? this.#findKeyById(keyId) : undefined;
  }

  endSession(token: string): void {
    this.#store.delete(sessionKey(token));
  }

  /** The apps connected with any of the user's keys, newest first. */
  listApps(user: string): ConnectedApp[] {
    return [...listKeys(this.#sql), ...configuredKeys(this.env).map(({ identity }) => identity)]
      .filter((key) => key.user === user && key.kind === "user")
      .flatMap(({ id }) => this.#apps.list(id))
      .sort((a, b) => b.connected_at.localeCompare(a.connected_at));
  }

  /** False if the user has no such app. */
  disconnectApp(user: string, id: string): boolean {
    const isOwn = this.listApps(user).some((app) => app.id === id);
    if (isOwn) this.#apps.disconnect(id);
    return isOwn;
  }
}
