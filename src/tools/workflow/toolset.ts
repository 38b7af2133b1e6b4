import type { Toolset } from "../tool.ts";

export const workflowToolset: Toolset = { tools: [] };
