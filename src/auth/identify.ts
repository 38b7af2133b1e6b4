import type { Env } from "../env.ts";
import { findConfiguredKey, limitGuessesAtShortKey } from "./configured-keys.ts";
import { hashSecret, type Identity } from "./keys.ts";

/** How long a key or token can outlive its revocation in another isolate. */
const CACHE_MS = 2000;
const MOST_CACHED = 1000;

/** The OAuth provider's tokens are `subject:grant:secret`. */
const TOKEN_SHAPE = /^([\w-]{1,64}):([\w-]{1,64}):[\w-]{1,64}$/;

const cache = new Map<string, { identity: Identity; expires: number }>();

export const authOf = (env: Env) => env.AUTH.getByName("auth");

export const forgetIdentities = (): void => cache.clear();

/** Who holds this key or OAuth token. */
export async function identify(env: Env, secret: string): Promise<Identity | undefined> {
  limitGuessesAtShortKey(env, secret);
  const secretHash = hashSecret(secret);
  const cached = cache.get(secretHash);
  if (cached && cached.expires > Date.now()) return cached.identity;
  const [, keyId, grantId] = secret.match(TOKEN_SHAPE) ?? [];
  const identity =
    findConfiguredKey(env, secretHash) ??
    (await (keyId && grantId ? authOf(env).findToken(keyId, grantId, secretHash) : authOf(env).findKey(secretHash)));
  if (!identity) return undefined;
  if (cache.size >= MOST_CACHED) cache.clear();
  cache.set(secretHash, { identity, expires: Math.min(Date.now() + CACHE_MS, identity.token?.expires ?? Infinity) });
  return identity;
}
