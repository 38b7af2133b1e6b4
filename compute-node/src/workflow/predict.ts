import { readFile, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import type { DataArgument } from "../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../src/protocol/errors.ts";
import { RUN_ASSETS, type Run } from "../../../src/protocol/runs.ts";
import { type PredictArgs, STAN_LINES } from "../../../src/protocol/workflow.ts";
import type { Job } from "../service.ts";
import { bind } from "../stan/binding/bind.ts";
import { createColumnFinder, isTestName, stemOf } from "../stan/binding/feeds.ts";
import { fillSlots } from "../stan/binding/labels.ts";
import { readDataFile, requestLike } from "../stan/binding/requests.ts";
import { writeStanData } from "../stan/binding/stan-data.ts";
import type { Binding, BindRequest } from "../stan/binding/types.ts";
import type { Program } from "../stan/engines/types.ts";
import { flowFromInputs } from "../stan/flow/analyse.ts";
import { findAxes } from "../stan/names/axes.ts";
import { dimsOf, labelSummary } from "../stan/names/labels.ts";
import { saveNewRows, withInputs } from "../stan/names/prediction-inputs.ts";
import type { LocalRun } from "../stan/runs/run-store.ts";
import { trimBinding, trimWarnings } from "../stan/runs/trim-results.ts";
import type { StanServices } from "../stan/stan-services.ts";
import { fitWithNewGroups } from "./new-groups.ts";
import { type Fingerprint, fingerprint, requireSamePosterior } from "./same-posterior.ts";

const SUMMARY_BYTES = 11_000;

type NewData = Pick<BindRequest & { mode: "predict" }, "data" | "bound" | "newRows" | "newLevels">;

/** Binds a program to the run's own training data and coding, and to new test rows. */
async function bindLike(stan: StanServices, job: Job, local: LocalRun, program: Program, fresh: NewData) {
  const { data: runData, ...request } = await requestLike(stan, job, local, program);
  return bind({ ...request, mode: "predict", runData, ...fresh });
}

/** Labels that the caller left out get a training value, and nothing that is computed from it is kept. */
const withStandIns = (binding: Binding) =>
  fillSlots(binding, ({ training, lower }) => lower.map((_, row) => training[row % training.length] ?? 0));

/** All the data of a scored run, which stores no held-out labels. */
export async function dataWithStandIns(stan: StanServices, job: Job, local: LocalRun, program: Program) {
  const stored: DataArgument = JSON.parse(await readFile(join(local.folder, RUN_ASSETS.data), "utf8"));
  const features = Object.fromEntries(Object.entries(stored).filter(([name]) => isTestName(name)));
  return withStandIns(await bindLike(stan, job, local, program, { bound: features }));
}

async function originalFingerprint(
  stan: StanServices,
  job: Job,
  local: LocalRun,
  program: Program,
): Promise<Fingerprint> {
  await using scratch = await stan.node.folders.scratch();
  let dataFile = join(local.folder, RUN_ASSETS.data);
  if (local.run.kind === "evaluation") {
    dataFile = join(scratch.path, RUN_ASSETS.data);
    await writeStanData(dataFile, await dataWithStandIns(stan, job, local, program));
  }
  await using model = stan.engines.open({ job, program, config: local.run.config });
  return await fingerprint(model, local.run, { dataFile, drawFiles: local.sampleFiles }, local.run.parameters);
}

const nothingToPredict = (message: string, advice: string): FermiacError =>
  new FermiacError("nothing_to_predict", message, `${advice} with lines such as: ${STAN_LINES.predict}`);

/** What to generate. `reached` is what the new data may change, and is known only if the program is the run's own. */
function chooseOutputs(run: Run, isDataNew: boolean, program: Program, binding: Binding, reached?: string[]) {
  const missing = [...new Set(binding.labelSlots.map(({ variable }) => variable))];
  const withheld = missing.length > 0 && binding.nTest > 0 ? flowFromInputs(program, missing).withheld : [];
  const possible = Object.keys(program.generatedQuantities).filter((name) => !withheld.includes(name));
  const isFresh = (name: string) => !reached || !isDataNew || reached.includes(name);
  if (!possible.some(isFresh)) {
    const needed = withheld.length > 0 ? ` that can be computed without ${missing.join(", ")}` : "";
    const message = `The program has no generated quantities for the new data${needed}.`;
    throw nothingToPredict(message, "Pass stan_code with the same parameters and model, and");
  }
  // Writing the training rows' outputs again would take longer than the prediction itself.
  const isBulky = (name: string) =>
    /^log_lik$|_rep$/.test(name) || Object.hasOwn(run.statistics.param_summary_omitted ?? {}, name);
  const outputs = possible.filter((name) => isFresh(name) || !isBulky(name));
  return { outputs, withheld, missing, omit: program.derived.filter((name) => !outputs.includes(name)) };
}

const withoutTestRows = (data: DataArgument, { inputs }: Program): DataArgument =>
  Object.fromEntries(Object.entries(data).filter(([name]) => Object.hasOwn(inputs, name) && !isTestName(name)));

/**
 * The call's data, with those entries of `data_from` that this program can use. That dict may have been written for the
 * fit, or for other programs.
 */
async function dataOf({ node }: StanServices, job: Job, { data, dataFile, run }: PredictArgs, program: Program) {
  const findColumn = createColumnFinder(Object.values(run.bound_columns).flat());
  const stored = dataFile ? Object.entries(await readDataFile(node, job, dataFile)) : [];
  const isOfUse = (name: string) => Object.hasOwn(program.inputs, name) || findColumn(stemOf(name)) !== undefined;
  return { ...Object.fromEntries(stored.filter(([name]) => isOfUse(name))), ...data };
}

export async function predict(stan: StanServices, job: Job, args: PredictArgs): Promise<Run> {
  const { run, code, newLevels } = args;
  const started = performance.now();
  const { engines, runs: store, statistics } = stan;
  statistics.warm(job.user);
  const local = await store.open(job.user, run, job.signal);
  const original = await engines.check(job.user, await local.readCode(), { signal: job.signal });
  const program = code === undefined ? original : await engines.check(job.user, code, { signal: job.signal });
  const isSameProgram = program.code === original.code;
  const data = await dataOf(stan, job, args, program);
  const newRows = args.dataset && (await stan.datasets.open(args.dataset, job.signal)).train;
  const binding = await bindLike(stan, job, local, program, { data, newRows, newLevels });
  const hasNewGroups = Object.keys(binding.newLevels).length > 0;
  const changed = Object.keys(program.inputs).filter((name) => isTestName(name) || Object.hasOwn(data, name));
  const flow = isSameProgram ? flowFromInputs(program, changed) : undefined;
  const before = flow?.mayAffectPosterior === false ? undefined : await originalFingerprint(stan, job, local, original);

  await using draft = await store.draft(job);
  await using scratch = await stan.node.folders.scratch();
  const files = { dataFile: join(scratch.path, RUN_ASSETS.data), drawFiles: local.sampleFiles };
  await writeStanData(files.dataFile, withStandIns(binding));
  await using model = engines.open({ job, program, config: run.config, folders: [draft.folder] });
  if (before) {
    // New groups change the parameters, so then the rest of the change is compared, with no test rows.
    const dataFile = hasNewGroups ? join(scratch.path, "training.json") : files.dataFile;
    if (hasNewGroups)
      await writeStanData(
        dataFile,
        (await bindLike(stan, job, local, program, { data: withoutTestRows(data, program) })).data,
      );
    const after = await fingerprint(model, run, { ...files, dataFile }, Object.keys(program.parameters), before);
    const given = Object.keys(data).join(", ") || "no test rows";
    requireSamePosterior(before, after, isSameProgram ? `This data (${given})` : `stan_code with this data (${given})`);
  }

  const { outputs, withheld, missing, omit } = chooseOutputs(
    run,
    Object.keys(data).length > 0 || newRows !== undefined,
    program,
    binding,
    flow?.withheld,
  );
  const refit = hasNewGroups
    ? await fitWithNewGroups(stan, job, { run, program, binding, model, ...files, folder: draft.folder })
    : undefined;
  job.progress({ stage: "generating" });
  const generated = await model.generate({
    dataFile: files.dataFile,
    drawFiles: refit?.files ?? files.drawFiles,
    outputFolder: join(draft.folder, RUN_ASSETS.samples),
    omit,
    onFile: (path) => draft.store([relative(draft.folder, path)]),
  });
  const stored = await local.readInputs();
  const inputs = { ...stored, data: { ...stored.data, ...data }, coding: binding.coding };
  const asset = (name: string) => join(draft.folder, name);
  const labelStandIns = () => new Map([...withStandIns(binding)].filter(([name]) => missing.includes(name)));
  const givenData = new Map([...binding.data].filter(([name]) => !missing.includes(name)));
  await Promise.all([
    writeFile(asset(RUN_ASSETS.model), program.code),
    writeFile(asset(RUN_ASSETS.logs), `Generated ${outputs.join(", ")} from the draws of run ${run.run_id}.\n`),
    writeFile(asset(RUN_ASSETS.inputs), JSON.stringify(inputs)),
    writeStanData(asset(RUN_ASSETS.data), givenData),
    missing.length > 0 && writeStanData(asset(RUN_ASSETS.standIns), labelStandIns()),
  ]);
  const draws = { user: job.user, files: generated, signal: model.signal };
  const summary = await statistics.summaryOfNew({ ...draws, report: outputs, summaryBytes: SUMMARY_BYTES });
  if (Object.keys(summary.param_summary).length === 0) {
    const message = `With this data, ${outputs.join(", ")} would be empty.`;
    throw nothingToPredict(
      message,
      `Give ${changed.join(", ") || "the new rows"} in data or dataset, or pass stan_code`,
    );
  }

  const axes = findAxes(program.tree, inputs);
  const asked = await saveNewRows(draft.folder, program.tree, binding, data, newRows);
  const { score, validation, density_check, notes, rationale, ...inherited } = run;
  return {
    ...inherited,
    ...(await draft.commit()),
    kind: "prediction",
    parent_run_id: run.run_id,
    ...model.madeBy(),
    runtime_sec: Math.round(performance.now() - started) / 1000,
    n_test: binding.nTest,
    dims: dimsOf(axes),
    variables: outputs,
    withheld,
    levels: trimBinding(binding).levels,
    ...(refit && { sampler: refit.sampler, attempts: refit.attempts }),
    warnings: trimWarnings([...(refit ? [refit.warning] : []), ...binding.warnings]),
    statistics: {
      ...(refit?.diagnostics ?? run.statistics),
      loo: undefined,
      no_loo: undefined,
      param_summary_omitted: undefined,
      ...withInputs(asked, labelSummary(axes, summary)),
    },
  };
}
