// When a difference between two runs counts, and what a comparison says in words.
import type { Run } from "../../../src/protocol/runs.ts";
import { describeValidation, UNITS } from "../../../src/protocol/validation.ts";
import type { Metric, RankedRun } from "../../../src/protocol/workflow.ts";
import { timeOrderWarning } from "../stan/validation/time-order.ts";
import { type Threshold, twoStandardErrors } from "./ranking.ts";

// Below either of these, the standard error of a difference in ELPD is often far too small: Sivula, Magnusson,
// Matamoros and Vehtari, "Uncertainty in Bayesian leave-one-out cross-validation based model comparison".
const LEAST_ELPD = 4;
const FEWEST_LOO_ROWS = 100;

/** `run` is any of those compared, and `rows` is how many each has scores for. */
export function thresholdFor({ validation, responses }: Run, metric: Metric, rows: number): Threshold {
  if (metric === "loo") return { standardErrors: 2, least: rows < FEWEST_LOO_ROWS ? Infinity : LEAST_ELPD };
  if (!validation) return { standardErrors: 2, least: 0 };
  return { standardErrors: twoStandardErrors(validation.n_units), least: LEAST_ELPD / (rows * responses.length) };
}

export function conclusion([best, ...others]: RankedRun[], run: Run, metric: Metric, rows: number): string {
  if (others.length === 0) return `Only ${best?.run_id} can be ranked: see set_apart.`;
  const { validation, statistics } = run;
  const measure = validation ? `NLPD over ${describeValidation(validation)}` : "held-out NLPD";
  const lead = `${best?.run_id} has the ${metric === "nlpd" ? `lowest ${measure}` : "highest LOO ELPD"}`;
  const tied = others.filter(({ verdict }) => verdict === "indistinguishable");
  const hasTooFewRows = metric === "loo" && rows < FEWEST_LOO_ROWS;
  const least = hasTooFewRows ? LEAST_ELPD : thresholdFor(run, metric, rows).least;
  const timeColumn = (validation ?? statistics.loo)?.time_column;
  const tiedIds = tied.map(({ run_id }) => run_id).join(", ");
  const sentences = [
    tied.length === 0
      ? `${lead}, by more than two paired standard errors.`
      : `${lead}, but ${hasTooFewRows ? "LOO" : "the data"} cannot tell it from ${tiedIds}.`,
    tied.length > 0 && !hasTooFewRows && "Prefer the simplest of them.",
    validation && `Differences are paired over ${validation.n_units} ${UNITS[validation.scheme]}.`,
    tied.some(({ diff }) => Math.abs(diff) < least) &&
      `A difference under ${LEAST_ELPD} in ${validation ? "total log density" : "ELPD"} is too little to tell.`,
    hasTooFewRows &&
      `Under ${FEWEST_LOO_ROWS} rows (here ${rows}) is too little to tell, since diff_se is then often far too small. ` +
        "That is no sign that the models are equally good: weigh diff, and check each model's predictions.",
    statistics.loo?.by_group &&
      "Entries for groups cannot be checked to total 1: make sure that they keep their constants.",
    timeColumn && timeOrderWarning(timeColumn, validation ? "a random fold" : "LOO"),
  ];
  return sentences.filter(Boolean).join(" ");
}
