import { readFile } from "node:fs/promises";
import { newFileKey } from "../../../../src/protocol/names.ts";
import type { ComputeNode, Job } from "../../service.ts";

/** The plot in base64, and a link to it. */
export async function publishPlot({ hub }: ComputeNode, job: Job, runId: string, path: string, name: string) {
  const plot = await readFile(path);
  const link = await hub.putBytes(newFileKey(job.user, `${name}.png`, { runId }), plot, job.signal);
  return { plot_url: job.origin + link, plot: plot.toString("base64") };
}
