// The only code that holds real labels. Whatever goes wrong here, the answer is the same.
import { join } from "node:path";
import type { HeldOut } from "../../datasets/dataset.ts";
import type { ComputeNode } from "../../service.ts";
import { realLabels } from "../binding/labels.ts";
import type { Binding } from "../binding/types.ts";
import { auditDensity } from "../density/audit.ts";
import { createLabels } from "../density/labels.ts";
import { createSubject, rowOfEntry } from "../density/subject.ts";
import type { Finding } from "../density/types.ts";
import type { Model } from "../engines/types.ts";
import { LOG_LIK } from "../log-lik.ts";
import { writeLabelled } from "../runs/data-files.ts";
import type { Program } from "../syntax/program.ts";
import { reduceLogLik, type Scored } from "./reduce.ts";

export interface SealedRequest {
  model: Model;
  program: Program;
  binding: Binding;
  heldOut: HeldOut;
  /** The binding's data file without its labels. */
  unlabelled: string;
  drawFiles: string[];
  drawCount: number;
  /** Without it there is no audit, and only the score as a whole holds. */
  finding?: Finding;
}

/** Undefined after any failure. Its cause is neither returned nor logged, since it may tell of the labels. */
export async function sealedPass(node: ComputeNode, request: SealedRequest): Promise<Scored | undefined> {
  const { model, program, binding, heldOut, drawFiles, drawCount, finding } = request;
  const { nTest: rows, responses } = binding;
  try {
    await using scratch = await node.folders.scratch();
    const dataFile = join(scratch.path, "data.json");
    const data = await realLabels(binding, heldOut);
    await writeLabelled(dataFile, request.unlabelled, binding, data);
    await using probe = model.probe({ dataFile, drawFiles, sealed: true });
    const scored = await reduceLogLik(probe.stream({ points: { draws: "all" }, outputs: [LOG_LIK] }), {
      rows,
      entries: rows * responses.length,
      draws: drawCount,
      rowOf: (entry) => (finding ? rowOfEntry(finding.arrangement, rows, entry) : entry % rows),
    });
    if (!scored || !finding?.needsAudit) return scored;

    const labels = createLabels(binding.labelSlots, rows, responses);
    const subject = createSubject(probe, labels, labels.read(data));
    return (await auditDensity(subject, program, binding.data, finding, scored.peaks)) ? scored : undefined;
  } catch {
    return undefined;
  }
}
