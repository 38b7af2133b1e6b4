import { FermiacError } from "../../../../src/protocol/errors.ts";
import { censoringOf } from "../density/censoring.ts";
import { checkDensity } from "../density/check.ts";
import type { CheckRequest, Finding } from "../density/types.ts";
import type { Scoring } from "./scoring.ts";

/** The density check of the test rows. Throws `density_check_failed`. */
export async function requireDensity(
  { program, binding, labels, flow }: Scoring,
  draws: Pick<CheckRequest, "probe" | "given" | "drawCount">,
): Promise<Finding> {
  const subject = { program, data: binding.data, labels, proof: flow.proof, censoring: censoringOf(binding, labels) };
  const finding = await checkDensity({ ...subject, ...draws, rows: "test" });
  if (finding.check.status !== "failed") return finding;
  throw new FermiacError(
    "density_check_failed",
    `The model was not scored: ${finding.check.reason}`,
    "Each entry must be the full log density of its response, as it is in the data. The usual causes are a missing " +
      "Jacobian (for log(y), use lognormal_lpdf or subtract log(y)), a dropped constant, and a label used as its own " +
      "predictor. Where every training response is a whole number, the entry must sum to 1 over whole numbers.",
    { density_check: finding.check },
  );
}
