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
