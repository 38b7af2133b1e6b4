// Predicts each fold of a cross-validated run again, from the draws that were fitted without it.
import { readFile, writeFile } from "node:fs/promises";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { foldDrawsAsset, HELD_OUT_ASSET, heldOutRowsSchema, type Scheme } from "../../../../src/protocol/validation.ts";
import { rowNumber } from "../../datasets/rows.ts";
import type { Job } from "../../service.ts";
import { bind } from "../../stan/binding/bind.ts";
import { requestLike } from "../../stan/binding/requests.ts";
import { writeStanData } from "../../stan/binding/stan-data.ts";
import type { Program } from "../../stan/engines/types.ts";
import type { LocalRun } from "../../stan/runs/run-store.ts";
import type { StanServices } from "../../stan/stan-services.ts";
import { foldLabels } from "../../stan/validation/fold.ts";
import { bindFoldOf } from "../../stan/validation/split.ts";
import type { Column } from "./columns.ts";

const REPLICATES = 1000;

export interface HeldOutReplicates {
  /** Among the training rows, from 0. */
  rows: Int32Array;
  /** By row, and then by replicate. */
  replicates: Float64Array;
  /** For folds in time, the fold of each of `rows` and how many steps ahead it was predicted. */
  columns: Column[];
}

/**
 * Repeats a fold's few stored draws until there are `REPLICATES`. Random numbers are seeded by a draw's place in the
 * file, so each copy gives a different replicate.
 */
function repeatDraws(csv: string): string {
  const [header, ...draws] = csv.trim().split("\n");
  return `${[header, ...Array.from({ length: REPLICATES }, (_, at) => draws[at % draws.length])].join("\n")}\n`;
}

function foldColumns(scheme: Scheme, folds: number[], units: number[]): Column[] {
  const column = (name: string, values: number[]): Column => ({
    name,
    isOutcome: false,
    read: async () => ({ values: Float64Array.from(values) }),
  });
  const firsts = new Map<number, number>();
  for (const [at, fold] of folds.entries()) firsts.set(fold, Math.min(firsts.get(fold) ?? Infinity, units[at] ?? 0));
  const steps = folds.map((fold, at) => (units[at] ?? 0) - (firsts.get(fold) ?? 0) + 1);
  return scheme === "time" ? [column("fold", folds), column("steps_ahead", steps)] : [];
}

/** `program` generates `variable` for the test rows. */
export async function replicateHeldOut(
  stan: StanServices,
  job: Job,
  local: LocalRun,
  { program, variable, scheme }: { program: Program; variable: string; scheme: Scheme },
): Promise<HeldOutReplicates> {
  const { run, folder } = local;
  const stored = heldOutRowsSchema.parse(JSON.parse(await readFile(join(folder, HELD_OUT_ASSET), "utf8")));
  const request = await requestLike(stan, job, local, program);
  const whole = await bind({ ...request, mode: "sample", trainingOnly: true });
  const foldByNumber = new Map(stored.row.map((number, at) => [number, stored.fold[at]]));
  const train = whole.dataset?.train ?? {};
  const foldOf = new Int32Array(whole.nTrain).map((_, row) => foldByNumber.get(rowNumber(train, row)) ?? 0);
  const rows = Int32Array.from(foldOf.keys()).filter((row) => foldOf[row] !== 0);
  const replicates = new Float64Array(rows.length * REPLICATES);
  await using scratch = await stan.node.folders.scratch();

  async function replicateFold(fold: number): Promise<void> {
    const { binding, heldOut } = await bindFoldOf(request, whole, { scheme, foldOf }, fold);
    const [dataFile, drawFile] = [join(scratch.path, `fold-${fold}.json`), join(scratch.path, `fold-${fold}.csv`)];
    await writeStanData(dataFile, await foldLabels(binding, heldOut));
    await writeFile(drawFile, repeatDraws(await readFile(join(folder, foldDrawsAsset(fold)), "utf8")));
    // With one seed, the folds would share their noise.
    const config = { ...run.config, seed: (run.config.seed + fold) % 2 ** 31 };
    await using model = stan.engines.open({ job, program, config });
    const probe = model.probe({ dataFile, drawFiles: [drawFile] });
    const [result] = await probe.evaluate({ points: { draws: "all" }, outputs: [variable] }, [{}]);
    const places = [...rows.keys()].filter((at) => foldOf[rows[at] as number] === fold);
    if (result?.width !== places.length) {
      const message = `${variable} must have one value for each test row, but in fold ${fold} it has ${result?.width} for ${places.length}.`;
      throw new FermiacError("shape_mismatch", message, result?.error ?? "Declare it with the size N_test.");
    }
    for (const [cell, place] of places.entries()) {
      for (let draw = 0; draw < REPLICATES; draw++)
        replicates[place * REPLICATES + draw] = result.values[draw * places.length + cell] as number;
    }
  }

  const limit = pLimit(availableParallelism());
  const outcomes = await Promise.allSettled([...new Set(stored.fold)].map((fold) => limit(replicateFold, fold)));
  for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  return { rows, replicates, columns: foldColumns(scheme, stored.fold, stored.unit) };
}
