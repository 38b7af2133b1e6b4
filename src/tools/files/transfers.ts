// What the file routes ask of the Hub. Each transfer is a job, with a relay that lasts as long as the call.
import { z } from "zod";
import { onJobEnd } from "../../hub/services.ts";
import { findWorkspace } from "../../hub/tables/workspaces.ts";
import { hasStorageLimit, measureStorage } from "../../hub/user-limits.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { nameSchema } from "../../protocol/names.ts";
import { errorReply, type Reply } from "../../protocol/replies.ts";
import {
  deleteFileTask,
  type FilePart,
  filePartSchema,
  fileRangeSchema,
  fileTooLarge,
  normalisePath,
  readFileTask,
  statFileTask,
  writeFileTask,
} from "../../protocol/workspace-files.ts";
import { requireUploadOrigin } from "../datasets/uploading.ts";
import { createWorkspace, onNodeOf, requireWorkspace } from "../python/workspaces.ts";
import { type Call, defineOperation, type Operation, ok } from "../tool.ts";
import { linkToFile } from "./links.ts";

const placeSchema = z.object({ workspace: nameSchema, path: z.string() });

/** Writes `body` to the workspace. With none, the bytes come in a request to the relay. */
export async function writeFile(call: Call, part: FilePart, body?: ReadableStream): Promise<Reply> {
  const { hub, user } = call;
  const { workspace, length, resume } = part;
  const path = normalisePath(part.path);
  requireUploadOrigin(call);
  if ((resume?.size ?? length ?? 0) > LIMITS.resumableUploadBytes) throw fileTooLarge();
  // The node refuses what does not fit, by the room that this tells it is left.
  if (hasStorageLimit(hub, user)) await measureStorage(hub, user);
  using relay = hub.relays.open(length);
  // The job reports a stream that breaks.
  body?.pipeTo(relay.writable).catch(() => {});
  const placement = { ...onNodeOf(findWorkspace(hub.sql, user, workspace)), memo: { workspace, path } };
  return await call.submit(writeFileTask, { ...part, path, relay: relay.id }, placement);
}

export const writeFileEnd = onJobEnd(writeFileTask, (outcome, job, hub) => {
  if (!outcome.ok) return errorReply(outcome.error);
  const { workspace, path } = placeSchema.parse(job.memo);
  const { received, isWhole } = outcome.value;
  const node_id = job.nodeId ?? "";
  const row = findWorkspace(hub.sql, job.user, workspace);
  if (row && row.node_id !== node_id) {
    const message = `The workspace ${workspace} began on another node while the file was on its way.`;
    throw new FermiacError("workspace_conflict", message, "Send the file again.");
  }
  // The first part that arrives ties the workspace to its node, where the rest must follow.
  const creation =
    !row && (isWhole || received > 0) && createWorkspace(hub.sql, { user: job.user, name: workspace, node_id });
  if (!isWhole) return { result: { status: "partial", received, ...creation } };
  return ok({ workspace, path, bytes: received, url: linkToFile(hub, job, workspace, path), ...creation });
});

const placed = <Place extends z.infer<typeof placeSchema>>(call: Call, place: Place) =>
  [{ ...place, path: normalisePath(place.path) }, onNodeOf(requireWorkspace(call, place.workspace))] as const;

export const fileOperations: Operation[] = [
  defineOperation({ name: "write_file", input: filePartSchema, run: (part, call) => writeFile(call, part) }),
  defineOperation({
    name: "stat_file",
    input: placeSchema,
    run: (place, call) => call.submit(statFileTask, ...placed(call, place)),
  }),
  defineOperation({
    name: "read_file",
    input: fileRangeSchema,
    async run(range, call) {
      const [args, needs] = placed(call, range);
      using relay = call.hub.relays.open(range.length);
      return await call.submit(readFileTask, { ...args, relay: relay.id }, needs);
    },
  }),
  defineOperation({
    name: "delete_file",
    freesDisk: true,
    input: placeSchema,
    run: (place, call) => call.submit(deleteFileTask, ...placed(call, place)),
  }),
];
