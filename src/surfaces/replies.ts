// JSON in and out over plain HTTP.
import type { Context } from "hono";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { logDefect } from "../log.ts";
import { FermiacError, toErrorResult } from "../protocol/errors.ts";
import { formatBytes, LIMITS } from "../protocol/limits.ts";
import { errorReply, type Reply } from "../protocol/replies.ts";
import { checkDepth } from "../tools/arguments.ts";
import type { App } from "./context.ts";
import { platformError } from "./platform-errors.ts";

/** The first pattern that an error's code matches sets its status. Any other is a 400. */
const STATUSES: [RegExp, ContentfulStatusCode][] = [
  [/^unauthorized$/, 401],
  [/^(forbidden|link_expired|link_used|uploads_off)$/, 403],
  [/^unknown_(tool|job|key|run|dataset|upload)$|not_found$/, 404],
  [/conflict$/, 409],
  [/too_large$/, 413],
  [/^too_many_/, 429],
  [/^internal_error$/, 500],
  [/^(no_node|interrupted|overloaded|plan_limit)$/, 503],
];

function statusOf({ result, isError }: Reply): ContentfulStatusCode {
  if (result.status === "running") return 202;
  // Code that ran and failed is an answer, not a bad request.
  if (!isError || "execution_status" in result) return 200;
  return STATUSES.find(([pattern]) => pattern.test(String(result.code)))?.[1] ?? 400;
}

export const httpReply = (c: Context<App>, reply: Reply): Response =>
  c.json(reply.result, statusOf(reply), reply.result.code === "overloaded" ? { "retry-after": "60" } : undefined);

export function httpError(thrown: Error, c: Context<App>): Response {
  // An error that crossed RPC keeps its fields but not its class.
  const { code, hint } = thrown as Partial<FermiacError>;
  const crossed = thrown.name === "FermiacError" && !(thrown instanceof FermiacError) && code && hint;
  const error = crossed ? new FermiacError(code, thrown.message, hint) : (platformError(thrown) ?? thrown);
  return httpReply(c, errorReply(toErrorResult(error, logDefect)));
}

function limitedText(request: Request, mostBytes: number): Promise<string> {
  const tooLarge = () =>
    new FermiacError(
      "too_large",
      `The request is over the limit of ${formatBytes(mostBytes)}.`,
      "Upload bulk data as a dataset.",
    );
  const declared = request.headers.get("content-length");
  if (Number(declared) > mostBytes) throw tooLarge();
  if (declared !== null || !request.body) return request.text();
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > mostBytes) throw tooLarge();
      controller.enqueue(chunk);
    },
  });
  return new Response(request.body.pipeThrough(counter))
    .text()
    .catch((error) => Promise.reject(size > mostBytes ? tooLarge() : error));
}

/** The body as JSON, within the size and nesting limits. An empty body is `{}`. */
export async function readJson(
  c: Context<App>,
  mostBytes: number = LIMITS.argumentBytes,
  envelopeDepth = 0,
): Promise<unknown> {
  const text = await limitedText(c.req.raw, mostBytes);
  let body: unknown;
  try {
    body = JSON.parse(text || "{}");
  } catch (error) {
    throw new FermiacError(
      "invalid_json",
      `The body is not JSON: ${(error as Error).message}`,
      "Send one JSON object.",
    );
  }
  checkDepth(body, -envelopeDepth);
  return body;
}
