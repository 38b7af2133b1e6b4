import { rmSync } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { formatBytes } from "../../../../src/protocol/limits.ts";
import { collect } from "../../launchers/step.ts";
import { type ChainLog, type ChainProgress, createChainLog, explainFailure, generatingError } from "./chain-log.ts";
import { commandsFor, DRAWS_FILE, drawsPerChain } from "./commands.ts";
import { EXIT_OUTPUT_TOO_LARGE, type Host, lastBlockOf, type Run, toRequest } from "./host.ts";
import type { Fit, FitRequest } from "./types.ts";

/** A typical number with its comma. */
const BYTES_PER_NUMBER = 20;

function tooLarge(columns: number, rows: number, limit: number): FermiacError {
  const size = formatBytes(columns * rows * BYTES_PER_NUMBER);
  return new FermiacError(
    "output_too_large",
    `${rows} draws of ${columns} values would take about ${size}, past the disk limit of ${formatBytes(limit)}.`,
    "Take fewer draws, set config.thin, or declare large variables inside a local block.",
  );
}

/** Throws if `rows` of `columns` would pass the disk limit. */
export function checkOutputSize({ node }: Run, columns: number, rows: number): void {
  const limit = node.settings.limits.diskBytes;
  if (columns * rows * BYTES_PER_NUMBER > limit) throw tooLarge(columns, rows, limit);
}

function trackProgress({ job, config }: Run, algorithm: Fit["algorithm"], count: number) {
  const total = config.iter_sampling + (algorithm === "nuts" ? config.iter_warmup : 0);
  const chains = Array.from({ length: count }, (): ChainProgress => ({ iteration: 0, total, phase: "waiting" }));
  const iterates = algorithm === "nuts" || algorithm === "fixed_param";
  job.progress(iterates ? { stage: "sampling", fraction: 0 } : { stage: "sampling", message: `Running ${algorithm}` });
  return (chain: number, { iteration = total, phase }: Pick<ChainProgress, "phase"> & Partial<ChainProgress>) => {
    if (!iterates) return;
    chains[chain - 1] = { iteration: Math.min(iteration, total), total, phase };
    job.progress({
      stage: "sampling",
      fraction: chains.reduce((sum, each) => sum + each.iteration, 0) / (count * total),
      message: chains.map((each, i) => `chain ${i + 1}: ${each.iteration}/${total} (${each.phase})`).join(", "),
      chains: chains.map((each, i) => ({ chain: i + 1, ...each })),
    });
  };
}

export async function fitOn(run: Run, host: Host, request: FitRequest): Promise<Fit> {
  const { node, job, program, config } = run;
  const hasParameters = Object.keys(program.parameters).length > 0;
  const algorithm = hasParameters ? config.method : "fixed_param";
  const count = algorithm === "nuts" || algorithm === "fixed_param" ? config.chains : 1;
  const rows = algorithm === "optimize" ? 1 : config.chains * drawsPerChain(config);
  const omit = request.omit ?? [];
  const kept = Object.keys({ ...program.transformedParameters, ...program.generatedQuantities }).filter(
    (name) => !omit.includes(name),
  );
  const shared = {
    omit,
    through: lastBlockOf(program, kept),
    prints: !request.silencePrints,
    frugal: config.engine === "auto",
    mostColumns: node.settings.limits.diskBytes / (rows * BYTES_PER_NUMBER),
  };
  const report = trackProgress(run, algorithm, count);
  const failure = new AbortController();
  const signal = AbortSignal.any([host.signal, failure.signal]);

  async function runChain(chain: number, log: ChainLog, file: string): Promise<void> {
    const { commands, inputs } = commandsFor(algorithm, config, chain);
    await using finished = await run.tools.launch({
      job,
      signal,
      name: `chain-${chain}`,
      guard: host.guard,
      recipe: host.recipe,
      inputs: { ...host.inputs, ...inputs, "data.json": { path: request.dataFile } },
      stdin: toRequest({ seed: config.seed, source: host.source, fit: { ...shared, chain, commands } }),
      onOutput: log.add,
    });
    const written = await collect(finished.folder, DRAWS_FILE, file);
    if (finished.code === 0 && written) return report(chain, { phase: "done" });
    if (signal.aborted) return;
    const lastLine = log.text().trim().split("\n").at(-1);
    if (finished.code === EXIT_OUTPUT_TOO_LARGE) checkOutputSize(run, Number(lastLine), rows);
    throw explainFailure(log.text(), finished.code);
  }

  const chains = Array.from({ length: count }, (_, i) => ({
    chain: i + 1,
    file: join(request.outputFolder, `chain-${i + 1}.csv`),
    log: createChainLog((progress) => report(i + 1, progress)),
  }));
  for (const { file } of chains) rmSync(file, { force: true });
  await Promise.all(
    chains.map(({ chain, log, file }) => runChain(chain, log, file).catch((error) => failure.abort(error))),
  );
  const sections = chains.map(({ chain, log }) => `=== Chain ${chain} (${host.engine}) ===\n${log.text().trim()}\n\n`);
  await appendFile(request.logFile, sections.join(""));
  host.signal.throwIfAborted();
  failure.signal.throwIfAborted();
  return { files: chains.map(({ file }) => file), algorithm, generatingError: generatingError(sections.join("")) };
}
