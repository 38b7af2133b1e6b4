// Names the engines. The rest of the node knows them only as `quick` and `reference`.
import { glob } from "node:fs/promises";
import { basename } from "node:path";
import { PRODUCT } from "../../../../src/protocol/product.ts";
import type { Launcher } from "../../launchers/step.ts";
import type { ComputeNode } from "../../service.ts";
import { createCmdStan } from "./cmdstan/engine.ts";
import { createStanc } from "./stanc.ts";
import { createStanli } from "./stanli/engine.ts";
import { createNodeToolchain } from "./toolchain/node-toolchain.ts";

/** What turns a program into running processes. */
export function createEngineTools(node: ComputeNode, launch: Launcher) {
  const stanc = createStanc(node);
  const toolchain = createNodeToolchain(node);
  const reference = createCmdStan(node, { launch, stanc, toolchain });
  return { stanc, toolchain, quick: createStanli(node, toolchain), reference };
}

export type EngineTools = ReturnType<typeof createEngineTools>;

/** Of what makes a run's draws, from the installers' own records. */
export async function readVersions({ settings }: ComputeNode): Promise<Record<string, string>> {
  const records = ["conda-meta/cmdstan-[0-9]*.json", "lib/python3.*/site-packages/stanli-*.dist-info"];
  const paths = await Array.fromAsync(glob(records, { cwd: settings.environment }));
  return {
    fermiac: PRODUCT.version,
    ...Object.fromEntries(paths.map((path) => basename(path, ".dist-info").split("-", 2))),
  };
}
