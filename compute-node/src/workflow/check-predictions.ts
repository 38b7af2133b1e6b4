import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import {
  type CheckOutcome,
  type PredictionsArgs,
  type PredictiveCheck,
  predictiveCheckSchema,
} from "../../../src/protocol/checks.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { cutText } from "../../../src/protocol/limits.ts";
import type { Run } from "../../../src/protocol/runs.ts";
import { foldTrouble, HELD_OUT_ASSET, type Scheme } from "../../../src/protocol/validation.ts";
import { STAN_LINES } from "../../../src/protocol/workflow.ts";
import type { Job } from "../service.ts";
import { stemOf } from "../stan/binding/feeds.ts";
import { countDraws } from "../stan/count-draws.ts";
import { LOG_LIK } from "../stan/log-lik.ts";
import { bytesOf } from "../stan/numbers.ts";
import type { LocalRun } from "../stan/runs/run-store.ts";
import type { StanServices } from "../stan/stan-services.ts";
import type { StatisticsWorkers } from "../stan/statistics/workers.ts";
import { parse } from "../stan/syntax/parse.ts";
import { chooseColumn, columnsToSearch, openTrainingRows } from "./checks/columns.ts";
import { replicateHeldOut } from "./checks/held-out.ts";
import { atRows, findObserved, type Observed, type RunContext, writeObserved } from "./checks/observed.ts";
import { publishPlot } from "./checks/plots.ts";
import { readRunData } from "./checks/run-data.ts";
import { namedReplicate, testOutputs, withDrawsAsLogLik } from "./checks/test-replicates.ts";

const DEFAULT_VARIABLE = "y_rep";
const TEST_HINT =
  "Generate a replicate of each test row, as in: array[N_test] real y_pred = normal_rng(mu_test, sigma);";

/** What to compare, and the call of check.py that does it. Its files follow that of the observations. */
interface Comparison {
  variable: string;
  observed?: Observed;
  call: { name: string; files: string[]; args: object };
}

async function compareFitted(local: LocalRun, context: RunContext, args: PredictionsArgs): Promise<Comparison> {
  const { run, variable = DEFAULT_VARIABLE } = args;
  const hint = `Replicate the training response with the model's own likelihood, as in: ${STAN_LINES.replicate(variable)}`;
  if (run.withheld.includes(variable)) {
    throw new FermiacError("unknown_variable", `${variable} depends on held-out labels, so it was not stored.`, hint);
  }
  const rest = { n_draws: countDraws(run.config), parameters: run.parameters, hint };
  return {
    variable,
    observed: await findObserved(context, variable, args.observed),
    call: { name: "check_fitted", files: local.sampleFiles, args: rest },
  };
}

function requireFolds({ validation, assets, kind }: Run): Scheme {
  if (validation && assets.includes(HELD_OUT_ASSET)) return validation.scheme;
  const isSealed = kind === "evaluation" && !validation;
  const message = isSealed
    ? "This run's test labels are sealed, so nothing but its score may be computed from them."
    : (validation && foldTrouble(validation)) || "This run has no held-out folds.";
  throw new FermiacError(
    "no_folds",
    message,
    'Call fit_and_evaluate with validation, such as {"folds": 10}, and check that run.',
  );
}

async function compareHeldOut(
  stan: StanServices,
  job: Job,
  local: LocalRun,
  context: RunContext,
  { args, path }: { args: PredictionsArgs; path: string },
): Promise<Comparison> {
  const [{ run, tree }, scheme] = [context, requireFolds(args.run)];
  const named = args.variable ?? namedReplicate(tree, ["y", ...run.response_variables.map(stemOf)]);
  const observed = await findObserved(context, named ?? DEFAULT_VARIABLE, args.observed);
  if (observed?.dims.join() !== String(run.n_train)) {
    const hint = "In observed, name the data variable that holds one response for each training row.";
    throw new FermiacError("shape_mismatch", "A check of held-out rows takes one response at a time.", hint);
  }
  const code = named ? tree.code : withDrawsAsLogLik(tree, [`${stemOf(observed.name)}_test`]);
  const missing = new FermiacError(
    "unknown_variable",
    `The program has no ${named ?? "replicate"} for its test rows.`,
    TEST_HINT,
  );
  if (!code || (named && !testOutputs(tree).includes(named))) throw missing;
  const program = await stan.engines.check(job.user, code, { signal: job.signal }).catch((error) => {
    throw error.code === "stan_syntax_error" ? missing : error;
  });

  const variable = named ?? LOG_LIK;
  const { rows, replicates, columns } = await replicateHeldOut(stan, job, local, { program, variable, scheme });
  await writeFile(path, bytesOf(replicates));
  const tested = atRows(observed, rows);
  return {
    variable: named ?? `${stemOf(observed.name)}_test`,
    observed: { ...tested, columns: [...tested.columns, ...columns] },
    call: { name: "check_held_out", files: [path], args: {} },
  };
}

function conclude(run: Run, check: PredictiveCheck, isHeldOut: boolean): Pick<CheckOutcome, "verdict" | "message"> {
  const { misfits, coverage, censoring, by } = check;
  const trouble = isHeldOut && run.validation && foldTrouble(run.validation);
  const isUnreliable = isHeldOut ? Boolean(trouble) : run.statistics.converged === false;
  const along = by
    ? `, or along ${by.n_columns === 1 ? cutText(by.column, 100) : `any of ${by.n_columns} columns`}`
    : "";
  const sentences = [
    isUnreliable && `${isHeldOut ? "Some folds" : "The run"} did not converge, so this check is unreliable.`,
    !coverage && "There is no observed data to compare with; name a data variable in observed if there is one.",
    misfits.length > 0 && `The replicates ${coverage ? "do not look like the data" : "are at fault"}: see misfits.`,
    coverage && misfits.length === 0 && `No misfit was found in these features${along}.`,
    censoring &&
      `${censoring.n_censored} rows are censored. Outside kaplan_meier, each counts as a draw from beyond its limit.`,
    coverage && misfits.length === 0 && "That does not vouch for the priors: check_priors does.",
  ];
  const verdict = misfits.length > 0 ? "failed" : coverage && !isUnreliable ? "passed" : "inconclusive";
  return { verdict, message: sentences.filter(Boolean).join(" ") };
}

export async function checkPredictions(
  stan: StanServices,
  workers: StatisticsWorkers,
  job: Job,
  args: PredictionsArgs,
) {
  const { run, by } = args;
  workers.warm(job.user);
  const local = await stan.runs.open(job.user, run, job.signal);
  const [code, inputs, data] = await Promise.all([local.readCode(), local.readInputs(), readRunData(local.folder)]);
  const context = { run, tree: parse(code), inputs, data, training: await openTrainingRows(stan, job, run, inputs) };
  const isStored = run.variables.includes(args.variable ?? DEFAULT_VARIABLE);
  const isHeldOut = args.held_out ?? (run.validation !== undefined && !isStored);

  await using scratch = await stan.node.folders.scratch();
  const path = (name: string) => join(scratch.path, name);
  const { variable, observed, call } = isHeldOut
    ? await compareHeldOut(stan, job, local, context, { args, path: path("replicates") })
    : await compareFitted(local, context, args);
  const available = observed?.columns ?? [];
  const columns = by === undefined ? columnsToSearch(available) : [chooseColumn(available, by, run)];
  await writeFile(path("observed"), "");
  const described = observed && (await writeObserved(path("observed"), observed, columns, by !== undefined));
  const check = await workers.call(
    {
      ...{ user: job.user, signal: job.signal, saveAs: { plot: path("plot") } },
      name: `workflow.check.${call.name}`,
      files: [path("observed"), ...call.files],
      args: { ...call.args, variable, observed: described ?? null },
    },
    predictiveCheckSchema,
  );

  const grouping = by === undefined ? "" : ` by ${cutText(columns[0]?.name ?? by, 100)}`;
  return {
    ...{ run_id: run.run_id, variable, observed: observed?.name ?? null, held_out: isHeldOut },
    ...conclude(run, check, isHeldOut),
    ...check,
    ...(await publishPlot(stan.node, job, run.run_id, path("plot"), variable)),
    title: `${isHeldOut ? "Held-out" : "Predictive"} check of ${variable}${grouping}`,
  };
}
