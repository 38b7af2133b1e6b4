import type { Toolset } from "../tool.ts";

export const stanToolset: Toolset = { tools: [] };
