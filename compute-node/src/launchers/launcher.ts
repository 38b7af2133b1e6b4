import type { ComputeNode } from "../service.ts";
import { createLocalLauncher } from "./local.ts";
import { createSlurmLauncher } from "./slurm.ts";
import type { Launcher } from "./step.ts";

export const createLauncher = (node: ComputeNode): Launcher =>
  node.settings.slurm ? createSlurmLauncher(node, node.settings.slurm) : createLocalLauncher(node);
