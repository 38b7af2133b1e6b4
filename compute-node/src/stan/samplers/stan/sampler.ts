// Stan's own algorithms: NUTS, L-BFGS, Laplace and Pathfinder. They run inside the host.
import { rmSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { collect, type Launcher } from "../../../launchers/step.ts";
import { checkOutputSize, DRAWS_FILE, outputsOf, toRequest } from "../../engines/host.ts";
import { createHostEvents, explainFailure, type HostEvents, plainMessage } from "../../engines/host-events.ts";
import type { Fit } from "../../engines/types.ts";
import { countDraws } from "../../runs/draws.ts";
import { trackChains } from "../progress.ts";
import type { Attempt, Sampler } from "../sampler.ts";
import { settingsFor } from "./settings.ts";

/** A chain that starts from another's adaptation has only its step size to settle. */
const RESUMED_WARMUP = 100;

async function sample(launch: Launcher, attempt: Attempt): Promise<Fit> {
  const { run, host, request } = attempt;
  const { job, program, config } = run;
  const algorithm = Object.keys(program.parameters).length > 0 ? config.method : "fixed_param";
  const hasChains = algorithm === "nuts" || algorithm === "fixed_param";
  const warmup = algorithm === "nuts" ? config.iter_warmup : 0;
  const rows = countDraws(config);
  const report = hasChains ? trackChains(job, config.chains, warmup, warmup + config.iter_sampling) : undefined;
  if (!hasChains) job.progress({ stage: "sampling", message: `Running ${algorithm}` });
  const failure = new AbortController();
  const signal = AbortSignal.any([attempt.signal, failure.signal]);

  async function runChain(chain: number, events: HostEvents, file: string): Promise<void> {
    const earlier = request.start?.[(chain - 1) % request.start.length];
    const fit = {
      ...outputsOf(run, request, rows),
      ...settingsFor(algorithm, config, chain),
      chain,
      start: earlier && { ...earlier, warmup: Math.min(warmup, RESUMED_WARMUP) },
      reportsAdaptation: request.reportAdaptation ?? false,
    };
    await using finished = await launch({
      job,
      signal,
      name: `chain-${chain}`,
      guard: host.guard,
      recipe: host.recipe,
      inputs: { ...host.inputs, "data.json": { path: request.dataFile } },
      stdin: toRequest({ seed: config.seed, source: host.source, fit }),
      onOutput: events.add,
    });
    const written = await collect(finished.folder, DRAWS_FILE, file);
    if (finished.code === 0 && written) return report?.(chain, "done");
    if (signal.aborted) return;
    if (events.latest.failure === "too_wide") checkOutputSize(run, Number(events.latest.message), rows);
    throw explainFailure(events, finished.code);
  }

  const chains = Array.from({ length: hasChains ? config.chains : 1 }, (_, i) => ({
    chain: i + 1,
    file: join(request.outputFolder, `chain-${i + 1}.csv`),
    events: createHostEvents((iteration) => report?.(i + 1, iteration)),
  }));
  for (const { file } of chains) rmSync(file, { force: true });
  await Promise.all(
    chains.map(({ chain, events, file }) => runChain(chain, events, file).catch((error) => failure.abort(error))),
  );
  const logs = chains.map(
    ({ chain, events }) => `=== Chain ${chain} (${host.engine}) ===\n${events.text().trim()}\n\n`,
  );
  await appendFile(request.logFile, logs.join(""));
  signal.throwIfAborted();
  const said = chains.map(({ events }) => events.latest);
  const generatingError = said.find((each) => each.generatingError)?.generatingError;
  return {
    files: chains.map(({ file }) => file),
    algorithm,
    generatingError: generatingError && plainMessage(generatingError).split("\n", 1)[0],
    adaptations: said.flatMap(({ adaptation }) => adaptation ?? []),
  };
}

export const createStanSampler = (launch: Launcher): Sampler => ({
  name: "stan",
  sample: (attempt) => sample(launch, attempt),
});
