// A run in progress: its folder and its model, and at the end its record, or its log if it fails.
import { appendFile, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { type FailedRun, RUN_ASSETS, RUN_VERSION, type Run, type RunInputs } from "../../../../src/protocol/runs.ts";
import type { SampleArgs } from "../../../../src/protocol/stan.ts";
import { type RunStatistics, TRACES_ASSET } from "../../../../src/protocol/statistics.ts";
import type { Job } from "../../service.ts";
import { type StanData, writeStanData } from "../binding/stan-data.ts";
import type { Binding } from "../binding/types.ts";
import type { EngineRecord, Fit, Sampled } from "../engines/types.ts";
import { LOG_LIK } from "../log-lik.ts";
import { findAxes } from "../names/axes.ts";
import { favouredVariables } from "../names/favoured.ts";
import { dimsOf, labelStatistics, labelTraces } from "../names/labels.ts";
import { responseFields } from "../observations.ts";
import { withFindings } from "../samplers/findings.ts";
import type { StanServices } from "../stan-services.ts";
import type { LooRequest } from "../statistics/statistics.ts";
import type { Program } from "../syntax/program.ts";
import { writeUnlabelled } from "./data-files.ts";
import { trimBinding, trimWarnings } from "./trim-results.ts";

const SUMMARY_BYTES = 7000;

export interface RunPlan {
  kind: Run["kind"];
  args: SampleArgs;
  program: Program;
  binding: Binding;
  withheld: string[];
  /** The whole data, for a run whose labels are not secret. Without it, the stored data leaves out the labels. */
  data?: StanData;
  /** From `performance.now()`. */
  startedAt: number;
}

export type Timing = EngineRecord & Pick<Run, "runtime_sec">;

type Findings = Timing & Pick<Run, "statistics" | "score" | "density_check" | "validation"> & { warnings?: string[] };

export type RunInProgress = Awaited<ReturnType<typeof startRun>>;

/** Disposing of it ends its processes, and removes whatever was not committed. */
export async function startRun(stan: StanServices, job: Job, plan: RunPlan) {
  const { kind, args, program, binding, withheld, startedAt } = plan;
  const { config } = args;
  await using stack = new AsyncDisposableStack();
  const draft = stack.use(await stan.runs.draft(job));
  const path = (asset: string) => join(draft.folder, asset);
  const clock = new AbortController();
  const progress: Job["progress"] = (update) => clock.signal.aborted || job.progress(update);
  const model = stack.use(stan.engines.open({ job: { ...job, progress }, program, config, folders: [draft.folder] }));

  const inputs: RunInputs = {
    version: RUN_VERSION,
    columns: args.columns,
    data: binding.given,
    coding: binding.coding,
  };
  await Promise.all([
    writeFile(path(RUN_ASSETS.model), program.code),
    writeFile(path(RUN_ASSETS.inputs), JSON.stringify(inputs)),
    plan.data ? writeStanData(path(RUN_ASSETS.data), plan.data) : writeUnlabelled(path(RUN_ASSETS.data), binding),
  ]);
  draft.store([RUN_ASSETS.model, RUN_ASSETS.inputs, RUN_ASSETS.data]);

  const base = { version: RUN_VERSION, kind, dataset: args.dataset ?? null } as const;
  const parameters = Object.keys(program.parameters);
  const variables = [...parameters, ...program.derived].filter((name) => !withheld.includes(name));
  const axes = findAxes(program.tree, inputs);
  /** Work that writes into the folder, and must end before a failed run is stored. */
  const summaries: Promise<unknown>[] = [];
  const resources = stack.move();

  return {
    runId: draft.runId,
    folder: draft.folder,
    /** The user's program. */
    model,
    /** Where the run's own fit reads and writes. The data has no held-out labels. */
    files: { dataFile: path(RUN_ASSETS.data), outputFolder: path(RUN_ASSETS.samples), logFile: path(RUN_ASSETS.logs) },

    /** Starts to store and summarise the draws. With `loo`, that includes PSIS-LOO. */
    summarise(fit: Fit, loo?: Omit<LooRequest, "path">): Promise<RunStatistics> {
      const { files } = fit;
      job.progress({ stage: "summarising" });
      draft.store(files.map((file) => relative(draft.folder, file)));
      const statistics = stan.statistics
        .ofRun({
          user: job.user,
          files,
          signal: model.signal,
          method: config.method,
          parameters,
          report: variables.filter((name) => name !== LOG_LIK),
          summaryBytes: SUMMARY_BYTES,
          favoured: favouredVariables(program.tree, axes),
          maxTreedepth: config.max_treedepth,
          loo: loo && { ...loo, path: path(RUN_ASSETS.looRows) },
          tracesPath: path(TRACES_ASSET),
        })
        .then(async (found) => {
          await labelTraces(axes, path(TRACES_ASSET));
          return labelStatistics(axes, found);
        })
        .then((found) => withFindings(found, fit));
      summaries.push(statistics.catch(() => {}));
      return statistics;
    },

    /** Fixes the run's time and engine, and ends its progress reports, so that nothing which follows shows in them. */
    stopClock({ madeBy }: Sampled): Timing {
      clock.abort();
      const runtime_sec = Math.round(performance.now() - startedAt) / 1000;
      return { ...madeBy, compile_cached: madeBy.compile_cached && model.madeBy().compile_cached, runtime_sec };
    },

    async commit({ generatingError, sampler, attempts }: Fit, { warnings = [], ...findings }: Findings): Promise<Run> {
      const failures = generatingError ? [`Generated quantities are NaN where they failed: ${generatingError}`] : [];
      return {
        ...base,
        ...findings,
        ...trimBinding(binding),
        ...responseFields(binding),
        config,
        sampler,
        attempts,
        versions: await stan.versions,
        n_train: binding.nTrain,
        n_test: binding.nTest,
        responses: binding.responses,
        dims: dimsOf(axes),
        parameters,
        variables,
        withheld,
        warnings: trimWarnings([...failures, ...warnings, ...binding.warnings, ...program.warnings]),
        ...(await draft.commit()),
      };
    },

    /** Keeps the program, the log and any finished draws. A defect or a cancel keeps nothing, and is thrown on. */
    async fail(error: unknown): Promise<FailedRun> {
      if (!(error instanceof FermiacError) || job.signal.aborted) throw error;
      if (summaries.length === 0) await rm(path(RUN_ASSETS.samples), { recursive: true, force: true });
      await Promise.all(summaries);
      await appendFile(path(RUN_ASSETS.logs), `\nThe run failed: ${error.message}\n`);
      return { ...base, error: error.toResult(), ...(await draft.commit()) };
    },

    [Symbol.asyncDispose]: () => resources.disposeAsync(),
  };
}
