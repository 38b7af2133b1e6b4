import { z } from "zod";
import type { NodeNeeds } from "../../hub/nodes.ts";
import { type HubServices, onJobEnd } from "../../hub/services.ts";
import { FermiacError } from "../../protocol/errors.ts";
import { runIdSchema } from "../../protocol/names.ts";
import { errorReply } from "../../protocol/replies.ts";
import type { RunRecord } from "../../protocol/runs.ts";
import { describeValidation } from "../../protocol/validation.ts";
import { compareTask, comparisonSchema, type Metric, STAN_LINES } from "../../protocol/workflow.ts";
import { keepIfRequested } from "../stan/kept-comparisons.ts";
import { findRun, preferNodeOf } from "../stan/runs.ts";
import { defineTool, ok, READS } from "../tool.ts";

const MOST_RUNS = 30;

const idsOf = (runs: RunRecord[]): string => runs.map(({ run_id }) => run_id).join(", ");

/** A run that should have had a score but has none is set apart by the node, with its reason. */
const isEvaluated = ({ score, validation }: RunRecord): boolean => Boolean(score ?? validation);
const hasLogLik = ({ statistics }: RunRecord): boolean => Boolean(statistics.loo ?? statistics.no_loo);

function chooseMetric(runs: RunRecord[]): Metric {
  if (runs.every(isEvaluated)) return "nlpd";
  if (runs.every(hasLogLik)) return "loo";
  const unscored = runs.filter((run) => !isEvaluated(run) && !hasLogLik(run));
  if (unscored.length > 0) {
    throw new FermiacError(
      "no_score",
      `There is neither a held-out score nor LOO for ${idsOf(unscored)}.`,
      `Sample again with a finite log_lik for each training row: ${STAN_LINES.logLik}`,
    );
  }
  throw new FermiacError(
    "not_comparable",
    `Some runs have a held-out score, and others (${idsOf(runs.filter(hasLogLik))}) only LOO.`,
    "Compare runs of fit_and_evaluate with each other, or runs of sample with each other.",
  );
}

function requireSameData(runs: RunRecord[], metric: Metric): void {
  const scored = runs.filter(({ statistics }) => metric === "nlpd" || statistics.loo);
  const groups = Map.groupBy(scored, (run) => (metric === "nlpd" ? run.data_version : run.response_digest));
  if (groups.size <= 1) return;
  const isValidated = runs.some(({ validation }) => validation);
  function describe([run]: RunRecord[]): string {
    const name = run?.dataset?.name ?? "inline data";
    if (!isValidated) return name;
    return `${name}, ${run?.n_train} rows, ${run?.validation ? describeValidation(run.validation) : "its test rows"}`;
  }
  const described = [...groups.values()].map((group) => `${idsOf(group)} (${describe(group)})`).join(" against ");
  throw new FermiacError(
    "different_data",
    `These runs were scored on different ${isValidated ? "folds or " : ""}data, or on different versions of it: ${described}.`,
    isValidated
      ? "Evaluate every model with the same validation, response and rows. If drop_missing left out different rows, save the complete rows as a dataset."
      : "Fit every model to the same rows and the same response. To model a transformed response, transform it in Stan.",
  );
}

function homeOfHeldOutScores(hub: HubServices, runs: RunRecord[]): NodeNeeds {
  const homes = Map.groupBy(runs, ({ node_id }) => node_id);
  const among = [...homes.keys()].filter((id) => id !== null);
  if (homes.size === 1 && hub.nodes.online({ among }).length > 0) return { among };
  throw new FermiacError(
    homes.size === 1 ? "no_node" : "not_comparable",
    homes.size === 1
      ? "The node that scored these runs is offline."
      : `These runs were scored on different nodes: ${[...homes.values()].map(idsOf).join(" against ")}.`,
    "Held-out scores by row never leave their node. Compare runs of one node, while it is online.",
  );
}

export const compareRuns = defineTool({
  name: "compare_runs",
  title: "Compare runs",
  description:
    "Ranks runs on the same data by held-out NLPD (from fit_and_evaluate) or else PSIS-LOO (from sample with log_lik). " +
    "Each gets a paired diff from the best, diff_se, and a verdict: best, worse or indistinguishable. Use it before " +
    "claiming that a model is better. Runs that cannot be trusted are listed under set_apart with the reason.",
  input: z.strictObject({
    run_ids: z
      .array(runIdSchema)
      .min(2)
      .max(MOST_RUNS)
      .refine((ids) => new Set(ids).size === ids.length, "a run is named twice"),
  }),
  output: comparisonSchema.extend({ status: z.literal("ok") }),
  annotations: READS,
  run({ run_ids }, { hub, user, submit }) {
    const runs = run_ids.map((id) => findRun(hub, user, id));
    const metric = chooseMetric(runs);
    requireSameData(runs, metric);
    const placement =
      metric === "nlpd" && !runs[0]?.validation
        ? homeOfHeldOutScores(hub, runs)
        : runs[0] && preferNodeOf(hub, runs[0]);
    return submit(compareTask, { metric, runs }, { ...placement, usesRuns: run_ids });
  },
});

export const compareEnd = onJobEnd(compareTask, (outcome, job, { sql }) => {
  if (!outcome.ok) return errorReply(outcome.error);
  keepIfRequested(sql, job, outcome.value);
  return ok(outcome.value);
});
