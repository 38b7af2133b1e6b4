import { globSync } from "node:fs";
import { join } from "node:path";
import { claimCore, runToEnd } from "../../launchers/local.ts";
import { createRecipe } from "../../launchers/recipe.ts";
import type { ComputeNode } from "../../service.ts";
import { createToolchain } from "./toolchain.ts";

/** Enough for a fit of four chains with its probes. */
const SPARE_HOSTS = 6;

/** The toolchain as a running node uses it: its builds share the cores, and end when the node stops. */
export function createNodeToolchain(node: ComputeNode) {
  const stopping = new AbortController();
  const { signal } = stopping;
  node.onStop(() => stopping.abort());

  const toolchain = createToolchain(node.settings, async (launch) => {
    using core = await claimCore(node, { job: { id: "toolchain", user: "" }, signal });
    const process = node.sandbox.start({ ...launch, signal });
    core.give(process);
    const output: string[] = [];
    const code = await runToEnd(process, "", (text) => output.push(text));
    signal.throwIfAborted();
    return { code, stderr: output.join("") };
  });

  const { host, header, flags } = toolchain;
  const program = join(host.folder, "host");
  const { environment } = node.settings;
  const [library = "missing"] = globSync("lib/python3.*/site-packages/stanli/_bin/libstanli.*", { cwd: environment });
  return {
    host,
    header,
    stopping: signal,
    hosts: {
      cmdstan: createRecipe(node, { command: [program], readable: [host.folder] }),
      stanli: createRecipe(
        node,
        { command: [program, join(environment, library)], readable: [host.folder] },
        SPARE_HOSTS,
      ),
    },
    compiler: createRecipe(node, {
      command: [
        ...flags.compileModel,
        ...["-include-pch", join(header.folder, "prelude.pch"), "in/model.cpp"],
        ...[...flags.linkModel, "-o", "out/model.so"],
      ],
      readable: [header.folder],
    }),
  };
}
