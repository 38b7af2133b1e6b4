import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { InstanceOptions } from "./instance.ts";
import { DEFAULT_MAX_TOOLS, ensureFolder } from "./node-settings.ts";
import { findInstance, writePrivateJson } from "./state.ts";

/**
 * Asks the node of a running instance to serve more libraries. The request is a file, because writing to the state
 * folder, which no key allows, is what makes someone the operator. The node removes it, or writes why it cannot.
 */
export async function addLibraries(
  { stateDir, libraries = [], maxTools = DEFAULT_MAX_TOOLS }: InstanceOptions,
  signal: AbortSignal,
): Promise<void> {
  if (libraries.length === 0) return;
  const stem = join(ensureFolder(join(stateDir, "node/added-libraries")), randomUUID());
  const [request, refusal, warning] = [`${stem}.json`, `${stem}.error`, `${stem}.warning`];
  writePrivateJson(request, { version: 1, libraries, workingDir: process.cwd(), maxTools });
  try {
    while (existsSync(request) && !existsSync(refusal)) {
      if (!findInstance(stateDir)) throw new Error("The running instance stopped before it added the libraries.");
      await sleep(20, undefined, { signal });
    }
    if (existsSync(refusal)) throw new Error(readFileSync(refusal, "utf8"));
    if (existsSync(warning)) console.error(readFileSync(warning, "utf8"));
  } finally {
    for (const path of [request, refusal, warning]) rmSync(path, { force: true });
  }
}
