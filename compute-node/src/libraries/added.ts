// `fermiac serve LIB` asks a running node for more libraries by leaving a file in the state folder.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import pLimit from "p-limit";
import { z } from "zod";
import { FermiacError, toErrorResult } from "../../../src/protocol/errors.ts";
import type { ComputeNode } from "../service.ts";
import type { Libraries } from "./libraries.ts";

const requestSchema = z.object({
  version: z.literal(1),
  libraries: z.array(z.string()),
  workingDir: z.string(),
  maxTools: z.number(),
});

export function watchForAddedLibraries(node: ComputeNode, libraries: Libraries): void {
  const folder = node.folders.state("added-libraries");
  const inTurn = pLimit(1);

  async function serve(path: string): Promise<void> {
    const refusal = path.replace(/json$/, "error");
    if (existsSync(refusal) || !existsSync(path)) return;
    try {
      const request = requestSchema.parse(JSON.parse(readFileSync(path, "utf8")));
      if (!node.settings.python)
        throw new FermiacError("no_python", "The running instance has --no-python.", "Stop it first.");
      const warnings = await libraries.add(request.libraries, request).finally(libraries.offer);
      if (warnings.length > 0) writeFileSync(path.replace(/json$/, "warning"), warnings.join("\n"));
      rmSync(path, { force: true });
    } catch (error) {
      const { message, hint } = toErrorResult(error, (err) => node.log.error({ err }, "defect"));
      writeFileSync(`${refusal}.part`, `${message}\n${hint}`);
      renameSync(`${refusal}.part`, refusal);
    }
  }

  function serveAll(): void {
    for (const name of readdirSync(folder)) if (name.endsWith(".json")) void inTurn(serve, join(folder, name));
  }

  watch(folder, { persistent: false }, () => existsSync(folder) && serveAll());
  serveAll();
}
