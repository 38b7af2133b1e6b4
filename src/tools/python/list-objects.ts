import { z } from "zod";
import { liveHandles } from "../../hub/tables/handles.ts";
import { liveWorkspaces } from "../../hub/tables/workspaces.ts";
import { nameSchema } from "../../protocol/names.ts";
import { defineTool, ok, READS } from "../tool.ts";

const PAGE = 100;

export const listObjects = defineTool({
  name: "list_objects",
  title: "List kept objects",
  description: "Lists your object ids and their types, newest first.",
  input: z.strictObject({ workspace: nameSchema.optional(), offset: z.int().min(0).default(0) }),
  output: z.object({
    objects: z.array(z.object({ object_id: z.string(), object_type: z.string(), workspace: z.string() })),
    total: z.number(),
    next_offset: z.number().optional(),
  }),
  annotations: READS,
  run({ workspace, offset }, { hub, user }) {
    const rows = liveWorkspaces(hub.sql, user).filter(({ name }) => name === (workspace ?? name));
    const total = rows.reduce((sum, { handles }) => sum + handles, 0);
    const objects = liveHandles(hub.sql, user, workspace ?? null, PAGE, offset).map((handle) => ({
      object_id: handle.id,
      object_type: handle.type,
      workspace: handle.workspace,
    }));
    return ok({ objects, total, ...(offset + PAGE < total && { next_offset: offset + PAGE }) });
  },
});
