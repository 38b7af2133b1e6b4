// The keys that are the Worker's secrets, not rows of the Auth object.
import { FermiacError } from "../protocol/errors.ts";
import { OWNER } from "../protocol/names.ts";
import type { Settings } from "../settings.ts";
import { hashSecret, type Identity } from "./keys.ts";

/** An operator may choose the owner's key, and one shorter than this might be guessed. */
const SAFE_LENGTH = 20;
const GUESSES_A_MINUTE = 60;

const guesses = { wrong: new Set<string>(), since: 0 };

/** The id changes with the secret, so replacing a key ends the sign-ins that were made with it. */
export function configuredKeys(settings: Settings): { secretHash: string; identity: Identity }[] {
  const secrets = [
    [settings.ADMIN_KEY, "admin"],
    [settings.OWNER_KEY, "user"],
    [settings.NODE_KEY, "node"],
  ] as const;
  return secrets.flatMap(([secret, kind]) => {
    if (!secret) return [];
    const secretHash = hashSecret(secret);
    const id = `configured-${hashSecret(settings.LINK_SECRET + secretHash).slice(0, 8)}`;
    return { secretHash, identity: { id, user: OWNER, kind } };
  });
}

/** Secrets are compared only as hashes, so timing tells nothing about them. */
export const findConfiguredKey = (settings: Settings, secretHash: string): Identity | undefined =>
  configuredKeys(settings).find((key) => key.secretHash === secretHash)?.identity;

/**
 * Counts wrong guesses at a short owner key, and throws once there are too many. From then on even the right key is
 * refused, or the answer would still reveal it. All senders share one count, because a local Worker cannot trust their
 * addresses.
 */
export function limitGuessesAtShortKey({ OWNER_KEY }: Settings, secret: string): void {
  if (!OWNER_KEY || OWNER_KEY.length >= SAFE_LENGTH || secret.length >= SAFE_LENGTH) return;
  if (Date.now() - guesses.since > 60_000) Object.assign(guesses, { wrong: new Set(), since: Date.now() });
  if (guesses.wrong.size >= GUESSES_A_MINUTE) {
    throw new FermiacError(
      "too_many_guesses",
      `${GUESSES_A_MINUTE} wrong keys were tried within a minute, so short keys are refused for now.`,
      `Wait a minute. A key of ${SAFE_LENGTH} characters or more is never held up.`,
    );
  }
  const secretHash = hashSecret(secret);
  if (secretHash !== hashSecret(OWNER_KEY)) guesses.wrong.add(secretHash);
}
