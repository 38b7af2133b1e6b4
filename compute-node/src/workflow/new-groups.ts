// Draws for groups that a run never saw. They have no parameters in its draws, so the model is fitted again with room for them.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../../../src/protocol/runs.ts";
import { listNames } from "../datasets/naming.ts";
import type { Job } from "../service.ts";
import type { Binding } from "../stan/binding/types.ts";
import type { Model } from "../stan/engines/types.ts";
import { withFindings } from "../stan/samplers/findings.ts";
import type { StanServices } from "../stan/stan-services.ts";
import type { Program } from "../stan/syntax/program.ts";

export interface Refit {
  run: Run;
  program: Program;
  binding: Binding;
  model: Model;
  dataFile: string;
  /** For the draws, which are not kept. */
  folder: string;
}

/**
 * Fits the model again with the new groups. They have no rows, so their effects are drawn from their prior and leave
 * the other parameters' posterior as it was.
 */
export async function fitWithNewGroups({ statistics }: StanServices, { user }: Job, refit: Refit) {
  const { run, program, binding, model, dataFile, folder } = refit;
  const outputFolder = join(folder, "draws");
  await mkdir(outputFolder);
  const fit = await model.fit({ dataFile, outputFolder, logFile: join(folder, "logs.txt"), omit: program.derived });
  const { files } = fit;
  const diagnostics = await statistics.ofRun({
    ...{ user, files, signal: model.signal, parameters: run.parameters, report: [], summaryBytes: 0 },
    method: run.config.method,
    maxTreedepth: run.config.max_treedepth,
  });
  const added = Object.entries(binding.newLevels).map(([column, levels]) => `${listNames(levels)} of ${column}`);
  const warning = `The model was fitted again with ${added.join(" and ")}, whose effects are drawn from their prior. The diagnostics are of that fit.`;
  return { files, diagnostics: withFindings(diagnostics, fit), warning, sampler: fit.sampler, attempts: fit.attempts };
}
