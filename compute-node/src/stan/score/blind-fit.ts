// The sampler sees stand-ins for the labels, and nothing computed from them is kept.
import type { StanConfig } from "../../../../src/protocol/stan-config.ts";
import { fillSlots } from "../binding/labels.ts";
import type { LabelTable } from "../density/labels.ts";
import type { Engines, FitRequest, Model, RunJob, Sampled } from "../engines/types.ts";
import { writeLabelled } from "../runs/data-files.ts";
import { callsAny } from "../syntax/walk.ts";
import type { Scoring } from "./scoring.ts";
import { acceptsStandIns, requireBlindPosterior, samplingStandIns } from "./stand-ins.ts";

/** Writes the data to `dataFile` with stand-ins that the program accepts, and returns them. Throws `label_leak`. */
export async function writeStandIns(
  model: Model,
  scoring: Scoring,
  { unlabelled, dataFile, seed }: { unlabelled: string; dataFile: string; seed: number },
): Promise<LabelTable> {
  const { binding, labels, flow } = scoring;
  async function write(table: LabelTable): Promise<LabelTable> {
    const data = fillSlots(binding, ({ column }) => table.get(column) ?? []);
    await writeLabelled(dataFile, unlabelled, binding, data);
    return table;
  }
  for (const table of flow.mayAffectPosterior ? samplingStandIns(labels, seed) : []) {
    if (await requireBlindPosterior(model, dataFile, await write(table), scoring)) return table;
  }
  return write(samplingStandIns(labels, seed).next().value);
}

export interface Sampling {
  engines: Engines;
  job: RunJob;
  /** The whole program, opened with `config`. */
  model: Model;
  config: StanConfig;
}

/** Samples the program without the statements that read the labels, unless that would take a second build. */
export async function fitBlind(
  { engines, job, model, config }: Sampling,
  { program, flow, withheld }: Pick<Scoring, "program" | "flow" | "withheld">,
  request: FitRequest,
): Promise<Sampled> {
  if (model.compiles && !flow.mayAffectPosterior && (await acceptsStandIns(model, request.dataFile))) {
    const silencePrints = flow.mayPrint || !callsAny(program.tree, /^print$/);
    return model.fit({ ...request, omit: withheld, silencePrints });
  }
  const { blind } = flow;
  const withinRun = { ...job, signal: model.signal };
  await using sampler = engines.open({ job: withinRun, program: blind, config, folders: [request.outputFolder] });
  const omit = withheld.filter((name) => blind.derived.includes(name));
  const silencePrints = flow.mayPrint && flow.mayAffectPosterior;
  const fit = await sampler.fit({ ...request, omit, silencePrints });
  // A run that names the reference engine is never checked, so its score must come from that engine too.
  if (sampler.compiles) model.handOver(fit.madeBy.engine_reason);
  return fit;
}
