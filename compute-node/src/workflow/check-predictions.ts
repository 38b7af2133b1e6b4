import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { newFileKey } from "../../../src/protocol/names.ts";
import { RUN_ASSETS, type Run } from "../../../src/protocol/runs.ts";
import { type CheckArgs, predictiveCheckSchema, STAN_LINES } from "../../../src/protocol/workflow.ts";
import type { Job } from "../service.ts";
import { writeStanData } from "../stan/binding/stan-data.ts";
import { countDraws } from "../stan/runs/draws.ts";
import type { StanServices } from "../stan/stan-services.ts";
import type { StatisticsWorkers } from "../stan/statistics/workers.ts";

/** A prior model need not declare the response. Then it comes from the dataset, as Stan data of its own. */
async function writeResponse(stan: StanServices, job: Job, run: Run, path: string): Promise<string | undefined> {
  const [response, ...others] = run.responses;
  if (!run.dataset || !response || others.length > 0 || run.response_variables.length > 0) return undefined;
  const { train } = await stan.datasets.open(run.dataset, job.signal);
  const { values, texts } = await train.read(response);
  if (texts) return undefined;
  await writeStanData(path, new Map([["response", { dims: [values.length], values, isInt: false }]]));
  return response;
}

/** The data variables that `variable` may replicate, the likeliest first. */
function likelyObserved({ response_variables }: Run, variable: string): string[] {
  const stem = variable.replace(/_?(rep|pred|sim|prior|ppc)$/, "");
  return [`${stem}_train`, stem, `${stem}_obs`, ...(response_variables.length === 1 ? response_variables : [])];
}

export async function checkPredictions(
  stan: StanServices,
  workers: StatisticsWorkers,
  job: Job,
  { run, variable, observed }: CheckArgs,
) {
  const hint = `Replicate the training response with the model's own likelihood, as in: ${STAN_LINES.replicate(variable)}`;
  if (run.withheld.includes(variable)) {
    throw new FermiacError("unknown_variable", `${variable} depends on held-out labels, so it was not stored.`, hint);
  }
  const { folder, sampleFiles } = await stan.runs.open(job.user, run, job.signal);
  await using scratch = await stan.node.folders.scratch();
  const [responseFile, plotFile] = [join(scratch.path, "response.json"), join(scratch.path, "plot.png")];
  const column = observed ? undefined : await writeResponse(stan, job, run, responseFile);

  const check = await workers.call(
    {
      user: job.user,
      signal: job.signal,
      name: "workflow.check.check_predictions",
      files: [column ? responseFile : join(folder, RUN_ASSETS.data), ...sampleFiles],
      args: {
        variable,
        observed_names: observed ? [observed] : column ? ["response"] : likelyObserved(run, variable),
        n_draws: countDraws(run.config),
        hint,
      },
      saveAs: { plot: plotFile },
    },
    predictiveCheckSchema,
  );
  if (observed && !check.observed) {
    const known = run.response_variables.join(", ") || "none that is known";
    throw new FermiacError(
      "unknown_variable",
      `The run's data has no variable ${observed}.`,
      `Its responses: ${known}.`,
    );
  }

  const plot = await readFile(plotFile);
  const link = await stan.node.hub.putBytes(
    newFileKey(job.user, `${variable}.png`, { runId: run.run_id }),
    plot,
    job.signal,
  );
  const finding = !check.observed
    ? "There is no observed data to compare with; name a data variable in observed if there is one."
    : check.misfits.length > 0
      ? "The replicates do not look like the data: see misfits."
      : "No misfit was found in these features.";
  const caution = run.statistics.converged === false ? "The run did not converge, so this check is unreliable. " : "";
  return {
    ...check,
    run_id: run.run_id,
    observed: column ?? check.observed,
    message: caution + finding,
    plot_url: job.origin + link,
    plot: plot.toString("base64"),
  };
}
