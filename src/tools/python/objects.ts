// What the tools that call functions share: checking the handles among their arguments.
import { z } from "zod";
import { findHandle, type HandleRow, type HandleState } from "../../hub/tables/handles.ts";
import { liveWorkspaces } from "../../hub/tables/workspaces.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { nameSchema } from "../../protocol/names.ts";
import { OBJECT_ID } from "../../protocol/objects.ts";
import { DEFAULT_WORKSPACE } from "../../protocol/python.ts";
import type { Reply } from "../../protocol/replies.ts";
import type { Call } from "../tool.ts";
import { submitToWorkspace } from "./workspaces.ts";

export const dottedName = z.string().min(1).max(500);
export const objectIdArgument = z.string().max(100);

/** With no `workspace`, a call goes to that of its objects. */
export const callArguments = {
  args: z.array(z.unknown()).default([]),
  kwargs: z.record(z.string(), z.unknown()).default({}),
  workspace: nameSchema.optional(),
};

export const callOutput = z.object({
  success: z.boolean(),
  data: z.unknown().optional().describe("A plain value"),
  data_type: z.string().optional().describe("Its Python type, where JSON has none like it"),
  object_id: z.string().optional().describe("Stands for the object in later arguments"),
  object_type: z.string().optional(),
  preview: z.unknown().optional(),
  available_methods: z.array(z.string()).optional().describe("With the first object of each type"),
  url: z.string().optional().describe("A link to bytes, a file, or a value too large for a result"),
  warning: z.string().optional(),
});

const ENDINGS: Record<Exclude<HandleState, "live">, [code: string, how: string]> = {
  released: ["object_released", "was released"],
  reset: ["object_reset", "was cleared when its workspace was reset"],
  lost: ["object_lost", "was lost when its workspace's kernel ended, through a restart, a crash or idleness"],
};

export function knownHandle({ hub, user }: Call, id: string): HandleRow {
  const handle = findHandle(hub.sql, user, id);
  if (handle) return handle;
  throw new FermiacError(
    "object_not_found",
    `You have no object ${id}.`,
    "list_objects shows yours. Copy an id whole.",
  );
}

function liveHandle(call: Call, id: string): HandleRow {
  const handle = knownHandle(call, id);
  if (handle.fate === "live") return handle;
  const [code, how] = ENDINGS[handle.fate];
  throw new FermiacError(code, `The ${handle.type} ${id} ${how}.`, "Create it again, and use the new id.");
}

export function checkWorkspace(handles: HandleRow[], workspace: string): void {
  const elsewhere = handles.find((handle) => handle.workspace !== workspace);
  if (elsewhere) {
    const message = `${elsewhere.id} is in the workspace ${elsewhere.workspace}, and this call is in ${workspace}.`;
    throw new FermiacError("wrong_workspace", message, "An object can be used only in the workspace that made it.");
  }
}

/** The workspace that was named, or else that of the objects. They must all be live, and in it. */
export function workspaceOfObjects(call: Call, ids: string[], named?: string): string {
  const handles = ids.map((id) => liveHandle(call, id));
  const workspace = named ?? handles[0]?.workspace ?? DEFAULT_WORKSPACE;
  checkWorkspace(handles, workspace);
  return workspace;
}

function collectIds(value: unknown, ids: Set<string>): Set<string> {
  if (typeof value === "string" && OBJECT_ID.test(value)) ids.add(value);
  if (typeof value !== "object" || value === null) return ids;
  for (const item of Array.isArray(value) ? value : Object.entries(value).flat()) collectIds(item, ids);
  return ids;
}

const isPastExact = (value: unknown): boolean =>
  typeof value === "number"
    ? Math.abs(value) > Number.MAX_SAFE_INTEGER
    : typeof value === "object" && value !== null && Object.values(value).some(isPastExact);

/** A client may have rounded such a number before it sent it, so no reading of the request could make it exact. */
const ROUNDING_WARNING =
  "A number of 2^53 or more was passed as a float, which keeps about 16 digits. " +
  'Send an exact integer as {"$int": "12345678901234567890"}.';

function checkHandleLimit({ hub, user }: Call): void {
  const held = liveWorkspaces(hub.sql, user).reduce((sum, { handles }) => sum + handles, 0);
  if (held < LIMITS.handlesPerUser) return;
  const message = `You have reached the limit of ${LIMITS.handlesPerUser.toLocaleString("en")} handles.`;
  throw new FermiacError("too_many_objects", message, "Free some with release_objects or reset_environment.");
}

interface FunctionCall {
  name: string;
  objectId?: string;
  args: unknown[];
  kwargs: Record<string, unknown>;
  workspace?: string;
}

export async function callInWorkspace(
  call: Call,
  { name, objectId, args, kwargs, ...given }: FunctionCall,
  among?: string[],
): Promise<Reply> {
  const ids = collectIds([args, kwargs], new Set(objectId === undefined ? [] : [objectId]));
  const workspace = workspaceOfObjects(call, [...ids], given.workspace);
  checkHandleLimit(call);
  const reply = await submitToWorkspace(
    call,
    { workspace, request: { op: "call", name, objectId: objectId ?? null, args, kwargs } },
    among,
  );
  return isPastExact([args, kwargs]) ? { ...reply, result: { ...reply.result, warning: ROUNDING_WARNING } } : reply;
}
