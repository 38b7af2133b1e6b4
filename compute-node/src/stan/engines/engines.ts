import type { ComputeNode } from "../../service.ts";
import type { Engines } from "./types.ts";

export function createEngines(_node: ComputeNode): Engines {
  throw new Error("No engine is installed.");
}
