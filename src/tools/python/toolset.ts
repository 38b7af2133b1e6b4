import type { Toolset } from "../tool.ts";

export const pythonToolset: Toolset = { tools: [] };
