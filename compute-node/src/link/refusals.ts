import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { errorResultSchema, FermiacError } from "../../../src/protocol/errors.ts";

/** A firewall in front of the Worker turned the request away. */
export class Blocked extends FermiacError {
  constructor() {
    super(
      "blocked",
      "A firewall in front of the Worker answered the node with 403.",
      "Let /node/* through the zone's bot and WAF rules, or give the node the workers.dev URL. See docs/deployment.md.",
    );
  }
}

/** Why a request failed: the Worker's own error if `isFinal` accepts its status, and otherwise one that may pass. */
export async function failureOf(response: IncomingMessage, isFinal: (status: number) => boolean): Promise<Error> {
  const status = response.statusCode ?? 0;
  const { data } = errorResultSchema.safeParse(await json(response).catch(() => null));
  if (data && isFinal(status)) return FermiacError.from(data);
  if (!data && status === 403) return new Blocked();
  return new Error(`The Worker answered ${status}.`, { cause: data?.code });
}
