import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { errorResultSchema, FermiacError } from "../../../src/protocol/errors.ts";

/** A firewall in front of the Worker turned the request away. */
export class FirewallError extends FermiacError {
  constructor() {
    super(
      "blocked",
      "A firewall in front of the Worker answered the node with 403.",
      "Let /node/* through the zone's bot and WAF rules, or give the node the workers.dev URL. See docs/deployment.md.",
    );
  }
}

/**
 * The error for a failed request: the Worker's own `FermiacError` if `isFinal` accepts its status, and otherwise one
 * that may be retried.
 */
export async function failureOf(response: IncomingMessage, isFinal: (status: number) => boolean): Promise<Error> {
  const status = response.statusCode ?? 0;
  const { data } = errorResultSchema.safeParse(await json(response).catch(() => null));
  if (data && isFinal(status)) return FermiacError.from(data);
  if (!data && status === 403) return new FirewallError();
  return new Error(`The Worker answered ${status}.`, { cause: data?.code });
}

/** Whether a write failed for lack of space or quota. */
export const isDiskFullError = (error: unknown): boolean =>
  error instanceof Error && "code" in error && (error.code === "ENOSPC" || error.code === "EDQUOT");
