// The score of some draws on real labels.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { StanData } from "../binding/stan-data.ts";
import type { Binding } from "../binding/types.ts";
import { auditDensity } from "../density/audit.ts";
import { createLabels } from "../density/labels.ts";
import { createSubject, rowOfEntry } from "../density/subject.ts";
import type { Finding } from "../density/types.ts";
import type { Probe } from "../engines/types.ts";
import { LOG_LIK } from "../log-lik.ts";
import type { Program } from "../syntax/program.ts";
import { reduceLogLik, type Scored } from "./reduce.ts";

export interface Checked {
  program: Program;
  binding: Binding;
  drawCount: number;
  /**
   * The density check's result. Without it there is no audit, and the scores by row may not line up with their rows.
   */
  finding?: Finding;
}

/** Scores the probe's draws on `data`, which has the real labels. An error from this can reveal something of them. */
export async function scoreDraws(probe: Probe, request: Checked & { data: StanData }): Promise<Scored> {
  const { program, binding, data, finding, drawCount } = request;
  const { nTest: rows, responses } = binding;
  const scored = await reduceLogLik(probe.stream([LOG_LIK]), {
    rows,
    entries: rows * responses.length,
    draws: drawCount,
    rowOf: (entry) => (finding ? rowOfEntry(finding.arrangement, rows, entry) : entry % rows),
  });
  if (!finding?.needsAudit) return scored;

  const labels = createLabels(binding.labelSlots, rows, responses);
  const subject = createSubject(probe, labels, labels.read(data));
  if (await auditDensity(subject, program, binding.data, finding, scored.peaks)) return scored;
  const reason = "At the held-out rows that score best, log_lik totals more than 1 or reads a label that it must not.";
  const hint = "Each entry must be the full log density of its own row's response, for every row and draw.";
  const density_check = { status: "failed", method: "numerical", reason };
  throw new FermiacError("density_check_failed", `The model was not scored: ${reason}`, hint, { density_check });
}
