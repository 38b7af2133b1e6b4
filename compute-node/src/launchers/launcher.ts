import type { ComputeNode } from "../service.ts";
import { createLocalLauncher } from "./local.ts";
import type { Launcher } from "./step.ts";

export const createLauncher = (node: ComputeNode): Launcher => createLocalLauncher(node);
