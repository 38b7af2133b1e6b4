import { z } from "zod";
import { setReaders } from "../../hub/tables/shares.ts";
import { nameSchema } from "../../protocol/names.ts";
import { DESTROYS, defineTool, ok } from "../tool.ts";
import { resolveOwnUpload, sharedName } from "./resolve.ts";

const MOST_READERS = 200;

/** The users are never looked up, so the answer cannot tell whether one exists. A name's first key ends its shares. */
export const shareDataset = defineTool({
  name: "share_dataset",
  title: "Share a dataset",
  description: "Lets exactly these users read your upload, as _shared/OWNER/NAME. An empty list ends the sharing.",
  input: z.strictObject({ dataset: z.string().max(300), users: z.array(nameSchema).max(MOST_READERS) }),
  output: z.object({
    status: z.literal("ok"),
    dataset: z.string(),
    users: z.array(z.string()),
    shared_as: z.string().describe("Its name for those users"),
  }),
  annotations: DESTROYS,
  run({ dataset, users }, { hub, user }) {
    const { name } = resolveOwnUpload(hub, user, dataset, "shared");
    const readers = [...new Set(users)].filter((reader) => reader.toLowerCase() !== user.toLowerCase());
    hub.transaction(() => setReaders(hub.sql, user, name, readers));
    return ok({ dataset: name, users: readers, shared_as: sharedName({ owner: user, name }) });
  },
});
