import type { Env } from "../env.ts";
import { OWNER } from "../protocol/names.ts";
import { hashSecret } from "./keys.ts";

export interface Identity {
  /** The id of the key. */
  id: string;
  user: string;
  kind: "user" | "node" | "admin";
}

/** How long a revoked key can outlive its revocation in another isolate. */
const CACHE_MS = 2000;

const cache = new Map<string, { identity: Identity; expires: number }>();

export const authOf = (env: Env) => env.AUTH.getByName("auth");

export const forgetIdentities = (): void => cache.clear();

function configuredIdentity(env: Env, secretHash: string): Identity | undefined {
  const configured = [
    [env.ADMIN_KEY, "admin"],
    [env.OWNER_KEY, "user"],
    [env.NODE_KEY, "node"],
  ] as const;
  const kind = configured.find(([secret]) => secret && hashSecret(secret) === secretHash)?.[1];
  return kind && { id: `configured-${hashSecret(env.LINK_SECRET + secretHash).slice(0, 8)}`, user: OWNER, kind };
}

/** Secrets are compared only as hashes, so timing tells nothing about them. */
export async function identify(env: Env, secret: string): Promise<Identity | undefined> {
  const secretHash = hashSecret(secret);
  const cached = cache.get(secretHash);
  if (cached && cached.expires > Date.now()) return cached.identity;
  const identity = configuredIdentity(env, secretHash) ?? (await authOf(env).findKey(secretHash));
  if (identity) cache.set(secretHash, { identity, expires: Date.now() + CACHE_MS });
  return identity;
}
