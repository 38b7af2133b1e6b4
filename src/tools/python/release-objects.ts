import { z } from "zod";
import { LIMITS } from "../../protocol/limits.ts";
import { nameSchema } from "../../protocol/names.ts";
import { DESTROYS, defineTool, ok } from "../tool.ts";
import { checkWorkspace, knownHandle, objectIdArgument } from "./objects.ts";
import { releaseHandles } from "./workspace-state.ts";
import { submitToWorkspace } from "./workspaces.ts";

export const releaseObjects = defineTool({
  name: "release_objects",
  title: "Release kept objects",
  description: "Frees objects that you no longer need.",
  input: z.strictObject({
    object_ids: z.array(objectIdArgument).max(LIMITS.handlesPerUser),
    workspace: nameSchema.optional(),
  }),
  output: z.object({ released: z.number().describe("How many of them were still live") }),
  annotations: DESTROYS,
  async run({ object_ids, workspace: given }, call) {
    const live = Array.from(new Set(object_ids), (id) => knownHandle(call, id)).filter(({ fate }) => fate === "live");
    if (given) checkWorkspace(live, given);
    const freeing = Array.from(
      Map.groupBy(live, ({ workspace }) => workspace),
      ([workspace, handles]) => {
        const objectIds = handles.map(({ id }) => id);
        const freed = submitToWorkspace(call, { workspace, request: { op: "release", objectIds } });
        releaseHandles(call.hub, call.user, workspace, objectIds);
        return freed;
      },
    );
    // A busy kernel frees the memory when its turn comes; the ids are dead already.
    const failure = (await Promise.all(freeing)).find(({ isError }) => isError);
    return failure ?? ok({ released: live.length });
  },
});
