// A user's connected apps: the provider's grants, read by their documented keys, and when each was last used.
import type { Grant } from "@cloudflare/workers-oauth-provider";
import type { ConnectedApp } from "../../protocol/keys.ts";
import type { OAuthStore } from "./store.ts";

const NOTE_USE_EVERY_MS = 60_000;
/** Longer than a grant can lie unused. */
const KEEP_USE_SECONDS = 100 * 24 * 3600;

/** An app's id is its key's id and its grant's, with a colon between them. */
export function createApps(store: OAuthStore) {
  function describe(id: string, { metadata, clientId, redirectUri, createdAt }: Grant): ConnectedApp {
    const redirect = URL.parse(redirectUri ?? "");
    const registered = store.get(`client:${clientId}`, { type: "json" })?.clientName;
    return {
      id,
      name: metadata?.name ?? registered ?? URL.parse(clientId)?.host ?? "An app with no name",
      host: redirect?.host || (redirect?.protocol ?? ""),
      connected_at: new Date(createdAt * 1000).toISOString(),
      last_used_at: store.get(`used:${id}`),
    };
  }

  return {
    list: (keyId: string): ConnectedApp[] =>
      store
        .list({ prefix: `grant:${keyId}:` })
        .keys.map(({ name }) => describe(name.slice("grant:".length), store.get(name, { type: "json" }))),

    noteUse(id: string): void {
      if (Date.now() - Date.parse(store.get(`used:${id}`)) < NOTE_USE_EVERY_MS) return;
      // After the answer, which would otherwise wait for the write.
      setTimeout(
        () => store.put(`used:${id}`, new Date(Date.now()).toISOString(), { expirationTtl: KEEP_USE_SECONDS }),
        20,
      );
    },

    disconnect(id: string): void {
      for (const kind of ["grant", "used"]) store.delete(`${kind}:${id}`);
      store.deleteAll(`token:${id}:`);
    },
  };
}
