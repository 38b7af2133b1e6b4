import { z } from "zod";
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import { findWorkspace, workspacesOf } from "../../hub/tables/workspaces.ts";
import { jsonBytes, LIMITS } from "../../protocol/limits.ts";
import { DEFAULT_WORKSPACE } from "../../protocol/python.ts";
import { errorReply } from "../../protocol/replies.ts";
import { firstThatFit } from "../../protocol/trim.ts";
import { listFilesTask, normalisePath } from "../../protocol/workspace-files.ts";
import { onNodeOf, requireWorkspace, workspaceArgument } from "../python/workspaces.ts";
import { defineTool, ok, READS } from "../tool.ts";
import { linkToFile } from "./links.ts";

const WORKSPACES_BYTES = 6000;
/** For the counts, the note and the commas. */
const OTHER_BYTES = 700;

/** All of a user's workspaces, the last used first. It needs no node. */
export function describeWorkspaces({ sql, nodes }: HubServices, user: string) {
  const online = new Set(nodes.online({ serves: "python" }).map(({ id }) => id));
  return workspacesOf(sql, user).map(({ name, live, node_id, used_at }) => ({
    name,
    has_variables: live === 1,
    online: online.has(node_id),
    used_at: used_at === null ? null : new Date(used_at).toISOString(),
  }));
}

function workspaceFields(hub: HubServices, user: string, workspace: string) {
  const all = describeWorkspaces(hub, user);
  return { workspace, workspaces: firstThatFit(all, WORKSPACES_BYTES), total_workspaces: all.length };
}

export const listFiles = defineTool({
  name: "list_files",
  title: "List files and workspaces",
  description: "Lists a Python workspace's files, with download links, and all your workspaces.",
  input: z.strictObject({
    workspace: workspaceArgument,
    path: z.string().default("").describe("A folder or file"),
    contains: z.string().default(""),
    offset: z.int().nonnegative().default(0),
  }),
  output: z.object({
    workspace: z.string(),
    files: z.array(z.object({ path: z.string(), bytes: z.number(), modified_at: z.string(), url: z.string() })),
    total_files: z.number().optional().describe("Absent if the workspace's node is offline"),
    total_bytes: z.number().optional(),
    next: z.number().optional().describe("The offset of the next page"),
    note: z.string().optional(),
    workspaces: z.array(
      z.object({ name: z.string(), has_variables: z.boolean(), online: z.boolean(), used_at: z.string().nullable() }),
    ),
    total_workspaces: z.number(),
  }),
  annotations: READS,
  run({ workspace, path: given, offset, contains }, call) {
    const { hub, user } = call;
    const path = normalisePath(given);
    if (workspace === DEFAULT_WORKSPACE && !findWorkspace(hub.sql, user, workspace))
      return ok({ files: [], total_files: 0, total_bytes: 0, ...workspaceFields(hub, user, workspace) });
    const needs = onNodeOf(requireWorkspace(call, workspace));
    if (hub.nodes.online(needs).length > 0)
      return call.submit(
        listFilesTask,
        { workspace, path, offset, contains },
        { ...needs, memo: { workspace, offset } },
      );
    const note = `The node that holds ${workspace} is offline, so its files cannot be listed. They are kept there.`;
    return ok({ note, files: [], ...workspaceFields(hub, user, workspace) });
  },
});

export const listFilesEnd = onJobEnd(listFilesTask, (outcome, job, hub) => {
  if (!outcome.ok) return errorReply(outcome.error);
  const { workspace, offset } = z.object({ workspace: z.string(), offset: z.number() }).parse(job.memo);
  const { files: page, isWhole, ...totals } = outcome.value;
  const others = workspaceFields(hub, job.user, workspace);
  const linked = page.map((file) => ({ ...file, url: linkToFile(hub, job, workspace, file.path) }));
  const files = firstThatFit(linked, LIMITS.resultBytes - OTHER_BYTES - jsonBytes(others));
  const next = offset + Math.max(files.length, 1);
  return ok({
    files,
    ...totals,
    ...(next < totals.total_files && { next }),
    ...(!isWhole && { note: "There are too many files to count them all. Give a folder as path." }),
    ...others,
  });
});
