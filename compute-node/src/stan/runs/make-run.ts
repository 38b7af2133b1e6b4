// What `sample` and `fit_and_evaluate` share: a run's folder, its statistics and its record, or its log if it fails.

import { appendFile, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { type FailedRun, RUN_ASSETS, RUN_VERSION, type Run, type RunInputs } from "../../../../src/protocol/runs.ts";
import type { SampleArgs } from "../../../../src/protocol/stan.ts";
import { type RunStatistics, TRACES_ASSET } from "../../../../src/protocol/statistics.ts";
import type { Job } from "../../service.ts";
import type { Binding } from "../binding/types.ts";
import { LOG_LIK } from "../density/subject.ts";
import type { FitRequest, Model, Program } from "../engines/types.ts";
import { responseFields } from "../observations.ts";
import { writeUnlabelled } from "../score/data-files.ts";
import type { StanServices } from "../stan-services.ts";
import { briefBinding, briefWarnings } from "./brief.ts";

const SUMMARY_BYTES = 7000;

export interface RunPlan {
  kind: Run["kind"];
  args: SampleArgs;
  program: Program;
  binding: Binding;
  withheld: string[];
  /** Asks for PSIS-LOO, should `log_lik` have this many entries. */
  loo?: { rows: number; entries: number };
  /** From `performance.now()`. */
  startedAt: number;
}

export interface Workshop {
  runId: string;
  folder: string;
  /** The user's program. */
  model: Model;
  /** Samples, and starts to store and summarise the draws. With no `dataFile`, the data is the run's own. */
  fit(sampler: Model, request?: Partial<FitRequest>): Promise<{ files: string[]; statistics: Promise<RunStatistics> }>;
  /** Fixes the run's time, engine and progress as they are now, so that nothing which follows can show in them. */
  stopClock(): void;
}

export type Findings = Pick<Run, "statistics" | "score" | "density_check">;

type Clock = Pick<Run, "engine" | "engine_reason" | "compile_cached" | "runtime_sec">;

export async function makeRun(
  stan: StanServices,
  job: Job,
  { kind, args, program, binding, withheld, loo, startedAt }: RunPlan,
  work: (workshop: Workshop) => Promise<Findings>,
): Promise<Run | FailedRun> {
  const { config } = args;
  await using draft = await stan.runs.draft(job);
  const path = (asset: string) => join(draft.folder, asset);
  let stopped: Clock | undefined;
  const progress: Job["progress"] = (update) => stopped || job.progress(update);
  await using model = stan.engines.open({ job: { ...job, progress }, program, config, folders: [draft.folder] });

  const inputs: RunInputs = { version: RUN_VERSION, columns: args.columns, data: args.data, coding: binding.coding };
  await Promise.all([
    writeFile(path(RUN_ASSETS.model), args.code),
    writeFile(path(RUN_ASSETS.inputs), JSON.stringify(inputs)),
    writeUnlabelled(path(RUN_ASSETS.data), binding),
  ]);
  draft.store([RUN_ASSETS.model, RUN_ASSETS.inputs, RUN_ASSETS.data]);

  const parameters = Object.keys(program.parameters);
  const variables = Object.keys({
    ...program.parameters,
    ...program.transformedParameters,
    ...program.generatedQuantities,
  }).filter((name) => !withheld.includes(name));
  const warnings = [...binding.warnings, ...program.warnings];
  let sampled: { by: Model; statistics: Promise<RunStatistics> } | undefined;
  function readClock(): Clock {
    const { engine, engineReason, compileCached } = sampled?.by ?? model;
    const runtime_sec = Math.round(performance.now() - startedAt) / 1000;
    return { engine, engine_reason: engineReason, compile_cached: compileCached && model.compileCached, runtime_sec };
  }

  async function fit(sampler: Model, request: Partial<FitRequest> = {}) {
    const places = {
      dataFile: path(RUN_ASSETS.data),
      outputFolder: path(RUN_ASSETS.samples),
      logFile: path(RUN_ASSETS.logs),
    };
    const { files, generatingError } = await sampler.fit({ ...places, ...request });
    if (generatingError) warnings.unshift(`Generated quantities are NaN where they failed: ${generatingError}`);
    job.progress({ stage: "summarising" });
    draft.store(files.map((file) => relative(draft.folder, file)));
    const statistics = stan.statistics.ofRun({
      user: job.user,
      files,
      signal: model.signal,
      method: config.method,
      parameters,
      report: variables.filter((name) => name !== LOG_LIK),
      summaryBytes: SUMMARY_BYTES,
      maxTreedepth: config.max_treedepth,
      loo: loo && { ...loo, path: path(RUN_ASSETS.looRows) },
      tracesPath: path(TRACES_ASSET),
    });
    // Whoever needs them awaits them, but a check that fails first never will.
    statistics.catch(() => {});
    sampled = { by: sampler, statistics };
    return { files, statistics };
  }

  const base = { version: RUN_VERSION, kind, dataset: args.dataset ?? null } as const;
  try {
    const stopClock = () => {
      stopped = readClock();
    };
    const findings = await work({ runId: draft.runId, folder: draft.folder, model, fit, stopClock });
    return {
      ...base,
      ...findings,
      ...briefBinding(binding),
      ...responseFields(args.code, binding),
      config,
      ...(stopped ?? readClock()),
      versions: await stan.versions,
      n_train: binding.nTrain,
      n_test: binding.nTest,
      responses: binding.responses,
      parameters,
      variables,
      withheld,
      warnings: briefWarnings(warnings),
      ...(await draft.commit()),
    };
  } catch (error) {
    if (!(error instanceof FermiacError) || job.signal.aborted) throw error;
    if (sampled) await Promise.allSettled([sampled.statistics]);
    else await rm(path(RUN_ASSETS.samples), { recursive: true, force: true });
    await appendFile(path(RUN_ASSETS.logs), `\nThe run failed: ${error.message}\n`);
    return { ...base, error: error.toResult(), ...(await draft.commit()) };
  }
}
