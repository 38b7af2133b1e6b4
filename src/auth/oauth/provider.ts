// The authorization server. The subject of a grant is the id of the key that signed in, so that it ends with the key.
import { OAuthAuthorizationServer, OAuthError } from "@cloudflare/workers-oauth-provider";
import type { Settings } from "../../settings.ts";
import type { Identity } from "../keys.ts";
import { withBlocksAsOutages } from "./blocked-documents.ts";
import { OAUTH_PATHS, RESOURCE_PATHS } from "./endpoints.ts";
import { createSignIn } from "./sign-in.ts";
import type { OAuthStore } from "./store.ts";

const TOKEN_SECONDS = 3600;
const IDLE_GRANT_SECONDS = 90 * 24 * 3600;

export interface ProviderServices {
  settings: Settings;
  store: OAuthStore;
  findKey(secretHash: string): Identity | undefined;
  findKeyById(id: string): Identity | undefined;
}

export function createProvider(services: ProviderServices) {
  const { store, findKeyById } = services;
  // The store is synchronous, but the provider calls `.then` on what KV returns.
  const env = {
    OAUTH_KV: {
      get: async (...args: Parameters<OAuthStore["get"]>) => store.get(...args),
      put: async (...args: Parameters<OAuthStore["put"]>) => store.put(...args),
      list: async (...args: Parameters<OAuthStore["list"]>) => store.list(...args),
      delete: async (key: string) => store.delete(key),
    },
  };

  const serverAt = (origin: string) =>
    new OAuthAuthorizationServer<typeof env>({
      issuer: origin,
      resources: RESOURCE_PATHS.map((path) => origin + path),
      defaultResource: `${origin}/mcp`,
      authorizeEndpoint: OAUTH_PATHS.authorize,
      tokenEndpoint: OAUTH_PATHS.token,
      clientRegistrationEndpoint: OAUTH_PATHS.register,
      scopesSupported: ["offline_access"],
      clientIdMetadataDocumentEnabled: true,
      clientIdMetadataDocumentFallback: { maxAgeSeconds: IDLE_GRANT_SECONDS },
      // Sign-in narrows this to the schemes of known apps.
      allowPrivateUseRedirectUris: true,
      accessTokenTTL: TOKEN_SECONDS,
      refreshTokenTTL: IDLE_GRANT_SECONDS,
      refreshTokenIdleTTL: IDLE_GRANT_SECONDS,
      // A connector registers once and cannot do so again by itself.
      clientRegistrationTTL: undefined,
      tokenExchangeCallback({ userId }) {
        if (!findKeyById(userId))
          throw new OAuthError("invalid_grant", { description: "The key that signed in is no longer valid" });
      },
      // A client's mistake is in its answer, and strangers should not be able to fill the log.
      onError() {},
    });

  const signIn = createSignIn(services, (origin) => serverAt(origin).getOAuthApi(env));

  return async (request: Request, context: DurableObjectState): Promise<Response> => {
    const { origin, pathname } = new URL(request.url);
    return withBlocksAsOutages(() =>
      pathname === OAUTH_PATHS.authorize
        ? signIn.fetch(request)
        : serverAt(origin).fetch(request, env, context as unknown as ExecutionContext),
    );
  };
}
