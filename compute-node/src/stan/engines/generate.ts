import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { collect } from "../../launchers/step.ts";
import { programError } from "./chain-log.ts";
import { checkOutputSize } from "./fit.ts";
import { lastBlockOf, type Run } from "./host.ts";
import { drawBlocks, readLayout } from "./probe.ts";
import type { ProbeProcess } from "./probe-process.ts";
import type { GenerateRequest } from "./types.ts";

/** Uses up the process. An exception at any draw fails the whole pass. */
export async function generateWith(run: Run, process: ProbeProcess, request: GenerateRequest): Promise<string[]> {
  const layout = await readLayout(process, run.program);
  const outputs = Object.keys(run.program.generatedQuantities).filter((name) => !request.omit?.includes(name));
  const columns = outputs.flatMap((name) => layout.columns[name] ?? []);
  const rows = layout.drawCounts.reduce((sum, count) => sum + count, 0);
  checkOutputSize(run, columns.length, rows);
  const query = { outputs, through: lastBlockOf(run.program, outputs) };
  let done = 0;
  for (const [file, count] of layout.drawCounts.entries()) {
    let heading = `${columns}\n`;
    for (const draws of drawBlocks(done, done + count, layout, outputs)) {
      const [frame] = await process.ask({ ...query, draws, heading, csv: `out/${file}.csv` }, [{}]);
      if (frame?.text) throw programError(`Stan stopped: ${frame.text}`, "Fix the generated quantities or their data.");
      heading = "";
    }
    done += count;
  }
  await process.stop();
  return Array.fromAsync(request.drawFiles, async (path, file) => {
    const destination = join(request.outputFolder, basename(path));
    rmSync(destination, { force: true });
    if (!(await collect(process.folder, `${file}.csv`, destination)))
      throw programError("A chain has no draws.", "Fit again.");
    return destination;
  });
}
