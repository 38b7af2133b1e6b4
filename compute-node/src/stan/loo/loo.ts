// PSIS-LOO for a run of `sample`, with what a user must know before trusting it.
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { DensityCheck, Run } from "../../../../src/protocol/runs.ts";
import type { Job } from "../../service.ts";
import type { StanData } from "../binding/stan-data.ts";
import { changesTo, type Labels } from "../density/labels.ts";
import type { Fit } from "../engines/types.ts";
import { logLikDeclaration } from "../log-lik.ts";
import { trainingLabels } from "../observations.ts";
import type { RunInProgress, RunPlan } from "../runs/start-run.ts";
import { somePoint } from "../score/stand-ins.ts";
import type { StanServices } from "../stan-services.ts";
import { timeColumnOf, timeOrderWarning } from "../validation/time-order.ts";
import { checkTrainingDensity } from "./density.ts";
import { checkGroupedDensity } from "./groups.ts";
import { answerMomentMatching } from "./moment-matching.ts";

export interface LooPlan {
  labels: Labels;
  isPriorOnly: boolean;
}

type Summarised = Pick<Run, "statistics" | "density_check" | "warnings">;

const PRIOR_ONLY = "The posterior does not depend on the response, so these are draws from the prior.";

/**
 * Prepares LOO, or returns undefined for a program with no `log_lik`. It needs no draws, so it can run beside the
 * sampler.
 */
export async function planLoo(run: RunInProgress, { program, binding }: RunPlan): Promise<LooPlan | undefined> {
  if (!logLikDeclaration(program)) return undefined;
  const labels = await trainingLabels(binding);
  // Whatever stops the probe stops the sampler too, which explains it better.
  const isPriorOnly = labels.slots.length > 0 && (await ignoresResponses(run, labels, binding.data).catch(() => false));
  return { labels, isPriorOnly };
}

/** Whether the log density stays the same when the responses change. A flag in the data can make it so. */
async function ignoresResponses({ model, files }: RunInProgress, labels: Labels, data: StanData): Promise<boolean> {
  await using probe = model.probe({ dataFile: files.dataFile });
  const { unconstrained: size } = await probe.layout();
  const others = [...labels.unlike(labels.read(data))].map((table) => labels.toCase(changesTo(table)));
  const query = { points: { unconstrained: [somePoint(size)] }, outputs: ["lp__"] };
  const [own, ...changed] = (await probe.evaluate(query, [{}, ...others])).map(({ values }) => values[0]);
  return size > 0 && Number.isFinite(own) && changed.every((value) => value === own);
}

/** Turns the check's own error into `not_checked`, so that the user keeps the fit. */
function unchecked(error: unknown, signal: AbortSignal): DensityCheck {
  if (!(error instanceof FermiacError) || signal.aborted) throw error;
  return { status: "not_checked", method: "numerical", reason: error.message };
}

export async function summariseWithLoo(
  stan: StanServices,
  job: Job,
  run: RunInProgress,
  { program, binding, args: { config } }: RunPlan,
  fit: Fit,
  { labels, isPriorOnly }: LooPlan,
): Promise<Summarised> {
  const { model } = run;
  const files = { dataFile: run.files.dataFile, drawFiles: fit.files };
  await using probe = model.probe(files);
  const [rows, entries] = [labels.rows, labels.rows * labels.responses.length];
  const statistics = isPriorOnly
    ? { ...(await run.summarise(fit)), no_loo: PRIOR_ONLY }
    : await run.summarise(fit, { rows, entries, answer: answerMomentMatching(probe) });
  if (!statistics.loo) return { statistics, warnings: [`There is no LOO. ${statistics.no_loo}`] };

  job.progress({ stage: "checking log_lik" });
  const by_group = rows > 0 && statistics.loo.n !== rows;
  const subject = { program, binding, labels, config, probe, drawFiles: fit.files };
  const responseVariables = labels.slots.map(({ variable }) => variable);
  const [density_check, isPlain] = by_group
    ? checkGroupedDensity(program, responseVariables)
    : [
        await checkTrainingDensity(stan, { ...job, signal: model.signal }, subject).catch((error) =>
          unchecked(error, model.signal),
        ),
      ];
  const comparable = density_check.status === "passed" || isPlain === true;
  const time_column = await timeColumnOf(binding.dataset);
  const warnings = [
    !comparable &&
      `This LOO is not comparable with that of any other run, since log_lik is not known to be a density. ${density_check.reason}` +
        (density_check.status === "failed" ? " Look for a missing Jacobian or a dropped constant." : ""),
    by_group &&
      `log_lik has ${statistics.loo.n} entries for ${rows} rows, so LOO leaves out one entry, or group, at a time.`,
    time_column && timeOrderWarning(time_column, "LOO"),
  ];
  return {
    statistics: { ...statistics, loo: { ...statistics.loo, comparable, by_group: by_group || undefined, time_column } },
    density_check,
    warnings: warnings.filter((warning) => typeof warning === "string"),
  };
}
