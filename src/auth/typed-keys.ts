// Keys that people type into a page, where guessing must be limited.
import { FermiacError } from "../protocol/errors.ts";
import type { Settings } from "../settings.ts";
import { limitGuessesAtShortKey } from "./configured-keys.ts";
import { hashSecret, type Identity } from "./keys.ts";
import type { OAuthStore } from "./oauth/store.ts";

const WRONG_KEYS_A_MINUTE = 10;

export interface KeyServices {
  settings: Settings;
  store: OAuthStore;
  findKey(secretHash: string): Identity | undefined;
}

/** Who holds the key, if it is one of these kinds. Synchronous, so that guesses sent side by side are all counted. */
export function checkTypedKey(
  { settings, store, findKey }: KeyServices,
  { secret, address, kinds }: { secret: string; address: string; kinds: Identity["kind"][] },
): Identity | undefined {
  const counter = `wrong-keys:${hashSecret(address)}`;
  const wrongKeys = Number(store.get(counter));
  if (wrongKeys >= WRONG_KEYS_A_MINUTE)
    throw new FermiacError("too_many_guesses", "Too many wrong keys were tried.", "Wait a minute, then try again.");
  limitGuessesAtShortKey(settings, secret);
  const identity = findKey(hashSecret(secret));
  if (identity && kinds.includes(identity.kind)) return identity;
  store.put(counter, String(wrongKeys + 1), { expirationTtl: 60 });
  return undefined;
}
