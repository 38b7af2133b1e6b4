// Step 1: the sampler sees stand-ins for the labels, and nothing computed from them is kept.

import { join } from "node:path";
import { RUN_ASSETS } from "../../../../src/protocol/runs.ts";
import type { Job } from "../../service.ts";
import { fillSlots } from "../binding/labels.ts";
import type { Labels, LabelTable } from "../density/labels.ts";
import type { Flow } from "../flow/analyse.ts";
import type { RunPlan, Workshop } from "../runs/make-run.ts";
import type { StanServices } from "../stan-services.ts";
import { writeLabelled } from "./data-files.ts";
import { acceptsStandIns, requireBlindPosterior, samplingStandIns } from "./stand-ins.ts";

export interface BlindRequest extends RunPlan {
  flow: Flow;
  labels: Labels;
  /** Where to leave the data with its stand-ins. */
  dataFile: string;
}

/** `given` are the stand-ins in `dataFile`. */
export async function fitBlind(stan: StanServices, job: Job, { model, folder, fit }: Workshop, request: BlindRequest) {
  const { args, program, binding, withheld, flow, labels, dataFile } = request;
  const { config } = args;
  async function give(table: LabelTable): Promise<LabelTable> {
    const data = fillSlots(binding, ({ column }) => table.get(column) ?? []);
    await writeLabelled(dataFile, join(folder, RUN_ASSETS.data), binding, data);
    return table;
  }

  let given: LabelTable | undefined;
  for (const table of flow.mayAffectPosterior ? samplingStandIns(labels, config.seed) : []) {
    given = await give(table);
    if (await requireBlindPosterior(model, dataFile, given, request)) break;
    given = undefined;
  }
  given ??= await give(samplingStandIns(labels, config.seed).next().value);

  // The cut program is safer and quicker, but on CmdStan it would be a second build.
  if (model.engine === "cmdstan" && !flow.mayAffectPosterior && (await acceptsStandIns(model, dataFile))) {
    const silencePrints = flow.mayPrint || !/\bprint\b/.test(program.code);
    return { given, ...(await fit(model, { dataFile, omit: withheld, silencePrints })) };
  }
  const { blind } = flow;
  const withinRun = { ...job, signal: model.signal };
  await using sampler = stan.engines.open({ job: withinRun, program: blind, config, folders: [folder] });
  const omit = withheld.filter((name) =>
    Object.hasOwn({ ...blind.transformedParameters, ...blind.generatedQuantities }, name),
  );
  const silencePrints = flow.mayPrint && flow.mayAffectPosterior;
  return { given, ...(await fit(sampler, { dataFile, omit, silencePrints })) };
}
