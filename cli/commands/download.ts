import { createWriteStream, existsSync, readdirSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Command } from "commander";
import { type Bundle, bundleSchema } from "../../src/protocol/workflow.ts";
import type { FermiacClient } from "../client/client.ts";
import { withClient } from "../connect.ts";
import { addClientOptions, type ClientOptions } from "../options.ts";
import { progressBar } from "../output.ts";

async function writeBundle(client: FermiacClient, { texts, files }: Bundle, folder: string, signal: AbortSignal) {
  using bar = await progressBar();
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  let received = 0;
  for (const [name, text] of Object.entries(texts)) await writeFile(join(folder, name), text);
  for (const { path, url } of files) {
    const response = await client.fetch(new URL(url).pathname, { signal });
    if (!response.ok || !response.body) throw new Error(`The server answered ${response.status} for ${path}.`);
    async function* counted(chunks: AsyncIterable<Uint8Array>) {
      for await (const chunk of chunks) {
        received += chunk.length;
        bar.update({ stage: path, fraction: received / total });
        yield chunk;
      }
    }
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await pipeline(counted(response.body), createWriteStream(join(folder, path)));
  }
}

export function register(program: Command): void {
  addClientOptions(program.command("download").description("save a run as a folder that reruns with plain CmdStanPy"))
    .argument("<run_id>")
    .argument("[dir]", "a new or empty folder (default: the run's id)")
    .action(async (runId: string, dir: string | undefined, options: ClientOptions) => {
      const folder = resolve(dir ?? runId);
      if (existsSync(folder) && readdirSync(folder).length > 0)
        throw new Error(`${folder} is not empty. Name a new folder.`);
      await withClient(options, async (client, signal) => {
        const bundle = bundleSchema.parse(
          await client.json(`/v1/runs/${encodeURIComponent(runId)}/bundle`, { signal }),
        );
        // Files appear only once all have arrived, so a download that fails can simply be repeated.
        await mkdir(folder, { recursive: true });
        const partial = await mkdtemp(join(folder, ".partial-"));
        try {
          await writeBundle(client, bundle, partial, signal);
          for (const name of readdirSync(partial)) await rename(join(partial, name), join(folder, name));
        } finally {
          await rm(partial, { recursive: true, force: true });
        }
      });
      console.log(`Saved run ${runId} in ${folder}\nTo fit it again: python ${join(folder, "rerun.py")}`);
    });
}
