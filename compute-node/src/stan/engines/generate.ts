import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { collect } from "../../launchers/step.ts";
import { checkOutputSize, DRAWS_FILE, type EngineRun, lastBlockOf } from "./host.ts";
import { programError } from "./host-events.ts";
import { drawBlocks, readLayout } from "./probe.ts";
import type { ProbeProcess } from "./probe-process.ts";
import type { GenerateRequest } from "./types.ts";

/** Writes the output for one of `drawFiles`, and uses up the process. An exception at any draw fails it. */
export async function generateFile(
  run: EngineRun,
  process: ProbeProcess,
  request: GenerateRequest,
  index: number,
): Promise<string> {
  const layout = await readLayout(process, run.program);
  const outputs = Object.keys(run.program.generatedQuantities).filter((name) => !request.omit?.includes(name));
  const columns = outputs.flatMap((name) => layout.columns[name] ?? []);
  const drawsBefore = (end: number) => layout.drawCounts.slice(0, end).reduce((sum, count) => sum + count, 0);
  checkOutputSize(run, columns.length, drawsBefore(request.drawFiles.length));
  const shortcuts = process.host.shortcuts({ points: { draws: "all" }, outputs }, [{}]);
  const query = { outputs, through: lastBlockOf(run.program, outputs), csv: `out/${DRAWS_FILE}`, ...shortcuts };
  let heading = `${columns}\n`;
  for (const draws of drawBlocks(drawsBefore(index), drawsBefore(index + 1), layout, outputs)) {
    const [frame] = await process.ask({ ...query, draws, heading }, [{}]);
    if (frame?.text) throw programError(`Stan stopped: ${frame.text}`, "Fix the generated quantities or their data.");
    heading = "";
  }
  await process.stop();
  const destination = join(request.outputFolder, basename(request.drawFiles[index] ?? ""));
  rmSync(destination, { force: true });
  if (await collect(process.folder, DRAWS_FILE, destination)) return destination;
  throw programError("A chain has no draws.", "Fit the model again.");
}
