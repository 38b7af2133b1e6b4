import type { Toolset } from "../tool.ts";

export const datasetToolset: Toolset = { tools: [] };
