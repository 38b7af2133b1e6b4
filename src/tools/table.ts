// The one table from which MCP, REST, OpenAPI, the typed client and the reference are all made.
import type { HubServices } from "../hub/services.ts";
import { accountToolset } from "./account/toolset.ts";
import { coreToolset } from "./core/toolset.ts";
import { datasetToolset } from "./datasets/toolset.ts";
import { fileToolset } from "./files/toolset.ts";
import { pythonToolset } from "./python/toolset.ts";
import { reportToolset } from "./reports/toolset.ts";
import { searchToolset } from "./search/toolset.ts";
import { stanToolset } from "./stan/toolset.ts";
import type { Toolset } from "./tool.ts";
import { workflowToolset } from "./workflow/toolset.ts";

export const toolsets: Toolset[] = [
  coreToolset,
  datasetToolset,
  searchToolset,
  stanToolset,
  workflowToolset,
  reportToolset,
  pythonToolset,
  fileToolset,
  // Last, since its tables watch those of the others.
  accountToolset,
];

const byName = <Named extends { name: string }>(items: Named[]) => new Map(items.map((item) => [item.name, item]));

export const tools = byName(toolsets.flatMap((toolset) => toolset.tools));

const builtInNames = new Set(tools.keys());

export const operations = byName(toolsets.flatMap((toolset) => toolset.operations ?? []));

/** The tools that nodes have added. None can take the name of a built-in one. */
export const exposedTools = (hub: HubServices) =>
  toolsets
    .flatMap((toolset) => toolset.exposed?.(hub, builtInNames) ?? [])
    .filter(({ listing }) => !tools.has(listing.name));
