import type { Launcher } from "../../launchers/step.ts";
import type { ComputeNode } from "../../service.ts";
import { createBuilds } from "./builds.ts";
import { createNodeToolchain } from "./node-toolchain.ts";
import { createStanc } from "./stanc.ts";

/** What turns a program into running processes. */
export function createEngineTools(node: ComputeNode, launch: Launcher) {
  const stanc = createStanc(node);
  const toolchain = createNodeToolchain(node);
  return { launch, stanc, toolchain, build: createBuilds(node, { launch, stanc, toolchain }) };
}

export type EngineTools = ReturnType<typeof createEngineTools>;
