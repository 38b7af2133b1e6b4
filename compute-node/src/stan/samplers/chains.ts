// Runs an attempt's chains, each in a host of its own.
import { rmSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { collect, type Launcher } from "../../launchers/step.ts";
import { countDraws } from "../count-draws.ts";
import { checkOutputSize, DRAWS_FILE, outputsOf, threadsPerChain, toRequest } from "../engines/host.ts";
import { createHostEvents, explainFailure, type HostEvents, plainMessage } from "../engines/host-events.ts";
import type { Draws } from "../engines/types.ts";
import { trackChains } from "./progress.ts";
import type { Attempt, EarlyStop } from "./sampler.ts";
import { hostSettings } from "./settings.ts";

export interface ChainPlan {
  algorithm: Draws["algorithm"];
  /** The warm-up of a chain that starts from another fit's adaptation. */
  resumedWarmup: number;
  /** What the host needs for this sampler alone. */
  fields?: object;
  /** Added to the head of each file. */
  heading?: object;
}

function earlyStopOf({ latest: { failure } }: HostEvents): EarlyStop | undefined {
  if (failure === "diverged" || failure === "stuck") return failure;
  return failure === undefined || failure === "sampler_broke" ? "crashed" : undefined;
}

export async function runChains(launch: Launcher, attempt: Attempt, plan: ChainPlan): Promise<Draws | EarlyStop> {
  const { run, host, request, settings } = attempt;
  const { job, config } = run;
  const { algorithm } = plan;
  const hasChains = algorithm === "nuts" || algorithm === "fixed_param";
  const warmup = algorithm === "nuts" ? settings.iter_warmup : 0;
  const rows = countDraws(config);
  const report = hasChains ? trackChains(job, config.chains, warmup, warmup + settings.iter_sampling) : undefined;
  if (!hasChains) job.progress({ stage: "sampling", message: `Running ${algorithm}` });
  const failure = new AbortController();
  const signal = AbortSignal.any([attempt.signal, failure.signal]);
  const chains = Array.from({ length: hasChains ? config.chains : 1 }, (_, i) => ({
    chain: i + 1,
    file: join(request.outputFolder, `chain-${i + 1}.csv`),
    events: createHostEvents((iteration) => report?.(i + 1, iteration)),
    stop: new AbortController(),
  }));

  async function runChain({ chain, events, file, stop }: (typeof chains)[number]): Promise<EarlyStop | undefined> {
    const earlier = request.start?.[(chain - 1) % request.start.length];
    const point = attempt.startsAt?.[(chain - 1) % attempt.startsAt.length];
    const fit = {
      ...outputsOf(run, request, rows),
      ...hostSettings(algorithm, { ...config, ...settings }, chain, plan.heading),
      ...plan.fields,
      chain,
      threads: threadsPerChain(run),
      start: earlier ? { ...earlier, warmup: Math.min(warmup, plan.resumedWarmup) } : point && { point, warmup },
      reportsAdaptation: attempt.sampler === "nutpie" || (request.reportAdaptation ?? false),
    };
    await using finished = await launch({
      job,
      signal: AbortSignal.any([signal, stop.signal]),
      name: `chain-${chain}`,
      guard: host.guard,
      template: host.template,
      inputs: { ...host.inputs, "data.json": { path: request.dataFile } },
      stdin: toRequest({ seed: config.seed, source: host.source, fit }),
      onOutput: events.add,
    });
    const written = await collect(finished.folder, DRAWS_FILE, file);
    if (finished.code === 0 && written) return void report?.(chain, "done");
    if (signal.aborted || stop.signal.aborted) return;
    if (events.latest.failure === "too_wide") checkOutputSize(run, Number(events.latest.message), rows);
    const earlyStop = earlyStopOf(events);
    if (!earlyStop || !attempt.givesUpIf?.includes(earlyStop)) throw explainFailure(events, finished.code);
    // Only later chains are stopped. The lowest-numbered chain that gives up decides the outcome, so timing cannot
    // change it.
    for (const later of chains.slice(chain)) later.stop.abort();
    return earlyStop;
  }

  for (const { file } of chains) rmSync(file, { force: true });
  const earlyStops = await Promise.all(
    chains.map((each) => runChain(each).catch((error) => void (each.stop.signal.aborted || failure.abort(error)))),
  );
  const logs = chains.map(
    ({ chain, events }) => `=== Chain ${chain} (${host.engine}) ===\n${events.text().trim()}\n\n`,
  );
  await appendFile(request.logFile, logs.join(""));
  signal.throwIfAborted();
  const reports = chains.map(({ events }) => events.latest);
  const generatingError = reports.find((each) => each.generatingError)?.generatingError;
  const madeBy = { sampler: attempt.sampler, settings };
  return (
    earlyStops.find(Boolean) ?? {
      files: chains.map(({ file }) => file),
      algorithm,
      generatingError: generatingError && plainMessage(generatingError).split("\n", 1)[0],
      adaptations: reports.flatMap(({ adaptation }) => (adaptation ? { ...adaptation, madeBy } : [])),
      distantPoints: reports.flatMap(({ distantPoint }) => (distantPoint ? [distantPoint] : [])),
      warnings: chains.flatMap(({ events }) => [...events.warnings]),
    }
  );
}
