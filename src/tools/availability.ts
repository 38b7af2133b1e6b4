// `--no-stan`: the Stan tools are offered only while some node runs Stan.
import type { HubServices } from "../hub/services.ts";
import { reportToolset } from "./reports/toolset.ts";
import { listRuns } from "./search/list-runs.ts";
import { stanToolset } from "./stan/toolset.ts";
import { workflowToolset } from "./workflow/toolset.ts";

const stanTools = [...stanToolset.tools, ...workflowToolset.tools, ...reportToolset.tools, listRuns];

export const STAN_TOOLS = new Set(stanTools.map(({ name }) => name));

/**
 * The Stan tools, if no online node runs Stan. With no node online they stay listed, so that a call learns of the
 * outage and stored runs can be read.
 */
export function hiddenTools({ nodes }: HubServices): string[] {
  const online = nodes.online();
  return online.length > 0 && !online.some(({ profile }) => profile.stan) ? [...STAN_TOOLS] : [];
}
