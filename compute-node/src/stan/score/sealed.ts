// The only code that holds sealed labels. Whatever goes wrong here, the answer is the same.
import { join } from "node:path";
import type { HeldOut } from "../../datasets/dataset.ts";
import type { ComputeNode } from "../../service.ts";
import { realLabels } from "../binding/labels.ts";
import type { Model } from "../engines/types.ts";
import { writeLabelled } from "../runs/data-files.ts";
import type { Scored } from "./reduce.ts";
import { type Checked, scoreDraws } from "./score-draws.ts";

export interface SealedRequest extends Checked {
  model: Model;
  heldOut: HeldOut;
  /** The binding's data file without its labels. */
  unlabelled: string;
  drawFiles: string[];
}

/**
 * Scores the draws on the held-out labels. Any failure gives undefined: its cause is neither returned nor logged, since
 * it could reveal them.
 */
export async function sealedPass(node: ComputeNode, request: SealedRequest): Promise<Scored | undefined> {
  const { model, binding, heldOut, drawFiles } = request;
  try {
    await using scratch = await node.folders.scratch();
    const dataFile = join(scratch.path, "data.json");
    const data = await realLabels(binding, heldOut);
    await writeLabelled(dataFile, request.unlabelled, binding, data);
    await using probe = model.probe({ dataFile, drawFiles, sealed: true });
    return await scoreDraws(probe, { ...request, data });
  } catch {
    return undefined;
  }
}
