// Stores the Stan data that a kernel wrote for `data_from`, where whichever node fits the model can fetch it.
import { FermiacError } from "../../../src/protocol/errors.ts";
import { newFileKey } from "../../../src/protocol/names.ts";
import type { Result } from "../../../src/protocol/replies.ts";
import { DATA_FILE_BYTES } from "../../../src/protocol/stan.ts";
import type { ComputeNode, Job } from "../service.ts";
import type { Done } from "./messages.ts";
import { openWorkspaceFile } from "./workspace-files.ts";

export async function storeStanData(
  { hub }: ComputeNode,
  job: Job,
  workspace: { name: string; folder: string },
  { fields }: Done,
): Promise<Result> {
  await using file = await openWorkspaceFile(workspace.folder, String(fields.file));
  // The kernel has checked this, but it is not trusted.
  if ((await file.stat()).size > DATA_FILE_BYTES)
    throw new FermiacError("too_large", "The data is too large.", "Use save_dataset.");
  const key = newFileKey(job.user, "data.json", { workspace: workspace.name });
  await hub.putOpenFile(key, file, job.signal);
  return { status: "ok", key, sha256: String(fields.sha256) };
}
