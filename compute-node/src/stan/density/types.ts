import type { DensityCheck } from "../../../../src/protocol/runs.ts";
import type { StanData } from "../binding/stan-data.ts";
import type { Probe } from "../engines/types.ts";
import type { Conditions } from "../flow/proof.ts";
import type { Program } from "../syntax/program.ts";
import type { Censoring } from "./censoring.ts";
import type { Bounds } from "./curves.ts";
import type { Labels, LabelTable } from "./labels.ts";
import type { Arrangement } from "./subject.ts";

export interface CheckRequest {
  program: Program;
  /** Over the run's draws, on data whose labels are `given`. */
  probe: Probe;
  given: LabelTable;
  data: StanData;
  labels: Labels;
  drawCount: number;
  proof?: Conditions;
  censoring?: Censoring;
  /** Training rows are not in any order: LOO conditions each on all the others. */
  rows: "test" | "training";
}

export interface Finding {
  check: DensityCheck;
  arrangement: Arrangement;
  /** Labels that the program accepts. */
  accepted: LabelTable;
  /** Some entry may read the label of another row. */
  readsOtherRows: boolean;
  /** The verdict does not cover every row and draw, so the check is repeated at the real labels. */
  needsAudit?: boolean;
  /** For each response, the bounds that its entries total 1 within, though the program does not declare them. */
  truncations: Record<string, Bounds>;
  /** Some entries are tails of censored rows. */
  censoring?: Censoring;
}

/** What is wrong with one entry of log_lik. */
export interface Fault {
  status: "failed" | "not_checked";
  entry: number;
  /** It completes the sentence "log_lik for row 3 …". */
  problem: string;
  total?: number;
}
