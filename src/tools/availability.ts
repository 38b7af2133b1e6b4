// `--no-stan`: the Stan tools are offered only while some node runs Stan.
import type { HubServices } from "../hub/services.ts";
import { stanToolset } from "./stan/toolset.ts";
import { workflowToolset } from "./workflow/toolset.ts";

export const STAN_TOOLS = new Set([...stanToolset.tools, ...workflowToolset.tools].map(({ name }) => name));

/**
 * The Stan tools, if no online node runs Stan. With no node online they stay listed, so that a call learns of the
 * outage and stored runs can be read.
 */
export function hiddenTools({ nodes }: HubServices): string[] {
  const online = nodes.online();
  return online.length > 0 && !online.some(({ profile }) => profile.stan) ? [...STAN_TOOLS] : [];
}
