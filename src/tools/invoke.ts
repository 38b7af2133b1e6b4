// Every interface calls a tool through here.
import type { HubServices, Listener } from "../hub/services.ts";
import { hasStorageLimit, requireStorage } from "../hub/user-limits.ts";
import { logDefect } from "../log.ts";
import { FermiacError, toErrorResult } from "../protocol/errors.ts";
import { byteLength, LIMITS } from "../protocol/limits.ts";
import { type FileSource, newFileKey, OPERATOR } from "../protocol/names.ts";
import { errorReply, type Reply, type Result } from "../protocol/replies.ts";
import { didYouMean } from "../protocol/suggest.ts";
import { shrink } from "../protocol/trim.ts";
import { createLastUseRecorder } from "./account/usage.ts";
import { parseArguments } from "./arguments.ts";
import { hiddenTools, STAN_TOOLS } from "./availability.ts";
import { withNotices } from "./stan/engine-checks.ts";
import { exposedTools, operations, tools } from "./table.ts";
import type { Call, Operation, Tool } from "./tool.ts";

/** Room for the note that says what was cut. */
const NOTE_BYTES = 1000;

export interface CallRequest {
  scope: "tool" | "operation";
  name: string;
  args: unknown;
  user: string;
  origin: string;
  waitMs?: number;
  callId?: string;
  /** Unique to the HTTP request, if closing that is its client's way to cancel. */
  requestId?: string;
}

/** Whether a tool only adds data. A user past their storage limit cannot call these, but can still read and delete. */
const addsData = (tool: Tool | undefined): boolean =>
  tool?.annotations?.readOnlyHint === false && tool.annotations.destructiveHint === false;

function sourceOf({ run_id, dataset }: Result): FileSource | undefined {
  if (typeof run_id === "string") return { runId: run_id };
  return typeof dataset === "string" ? { dataset } : undefined;
}

export function createInvoker(hub: HubServices) {
  /** The job that each waiting call started. */
  const waiting = new Set<{ user: string; callId?: string; requestId?: string; jobId: string }>();
  const noteUse = createLastUseRecorder(hub.sql);
  const toolNames = () => [
    ...new Set(tools.keys()).difference(new Set(hiddenTools(hub))),
    ...exposedTools(hub).map(({ listing }) => listing.name),
  ];

  function find({ scope, name }: CallRequest): Operation {
    const found =
      scope === "operation"
        ? (operations.get(name) ?? tools.get(name))
        : (tools.get(name) ??
          exposedTools(hub).find(({ listing, shortName }) => name === listing.name || name === shortName)?.operation);
    if (found) return found;
    const message = `There is no tool ${name.slice(0, 100)}.${didYouMean(name, toolNames())}`;
    throw new FermiacError("unknown_tool", message, "get_capabilities lists the tools.");
  }

  function callFor(request: CallRequest, listener: Listener): Call {
    const { name, user, origin, callId, waitMs = hub.callWaitMs } = request;
    const deadline = Date.now() + waitMs;
    const follow = (jobId: string) => hub.jobs.wait(user, jobId, deadline - Date.now(), listener);
    return {
      user,
      origin,
      hub,
      toolNames,
      follow,
      async submit(task, args, given) {
        const placement = STAN_TOOLS.has(name) ? { ...given, serves: given?.serves ?? ("stan" as const) } : given;
        const jobId = hub.jobs.submit({ user, tool: name, origin }, task, args, placement);
        const started = { user, callId, jobId, requestId: placement?.stopsOnClose ? request.requestId : undefined };
        waiting.add(started);
        try {
          return await follow(started.jobId);
        } finally {
          waiting.delete(started);
        }
      },
    };
  }

  async function withinLimit(reply: Reply, { user, origin }: CallRequest): Promise<Reply> {
    const text = JSON.stringify(reply.result);
    if (text.length * 3 <= LIMITS.resultBytes || byteLength(text) <= LIMITS.resultBytes) return reply;
    const key = newFileKey(user, "result.json", sourceOf(reply.result));
    await hub.bucket.put(key, text);
    const { kept, cut } = shrink(reply.result, LIMITS.resultBytes - NOTE_BYTES);
    return {
      ...reply,
      result: { ...kept, cut_fields: cut.slice(0, 10), full_result_url: origin + hub.links.file(key) },
    };
  }

  async function run(request: CallRequest, listener: Listener): Promise<Reply> {
    const tool = find(request);
    const { name, user } = request;
    const args = parseArguments(tool.name, tool.input, request.args);
    if (user !== OPERATOR) noteUse(user);
    if (addsData(tools.get(name)) && hasStorageLimit(hub, user)) await requireStorage(hub, user);
    return tool.run(args, callFor(request, listener));
  }

  const failure = (error: unknown) => errorReply(toErrorResult(error, logDefect));

  return {
    /** The reply, as JSON. */
    async invoke(request: CallRequest, listener: Listener): Promise<string> {
      const reply = await run(request, listener).catch(failure);
      if (request.scope !== "tool") return JSON.stringify(reply);
      return JSON.stringify(await withinLimit(withNotices(hub, request.user, reply), request).catch(failure));
    },

    requestClosed(requestId: string): void {
      for (const call of waiting) if (call.requestId === requestId) hub.jobs.cancel(call.user, call.jobId);
    },

    /** Cancels the job of the call with this id. If two of a user's clients gave the same id, neither is cancelled. */
    cancelCall(user: string, callId: string): void {
      const [match, another] = [...waiting].filter((call) => call.user === user && call.callId === callId);
      if (match && !another) hub.jobs.cancel(user, match.jobId);
    },
  };
}
