// The functions of the libraries and scripts that nodes serve, as tools.
import { z } from "zod";
import type { HubServices } from "../../hub/services.ts";
import { offeredTools, replaceOfferedTools } from "../../hub/tables/libraries.ts";
import { type FunctionTool, offerToolsQuestion } from "../../protocol/objects.ts";
import type { ToolListing } from "../../protocol/replies.ts";
import { answer, defineOperation, type Operation } from "../tool.ts";
import { keywordArguments, listedSchema } from "./exposed-arguments.ts";
import { nameTools } from "./exposed-names.ts";
import { callArguments, callInWorkspace } from "./objects.ts";
import { RUNS_CODE } from "./workspaces.ts";

interface Exposed {
  listing: ToolListing;
  /** An unlisted name that calls it too. */
  shortName?: string;
  operation: Operation;
  nodeIds: string[];
}

/** Built once for each change, since every call of such a tool looks it up. */
const built = new WeakMap<SqlStorage, Exposed[]>();

const argsAndKwargs = z.strictObject(callArguments);
const namedArguments = z.looseObject({ workspace: callArguments.workspace });
const anyArguments = z.looseObject({});

function operationFor(name: string, tool: FunctionTool, nodeIds: string[]): Operation {
  if (tool.takesArgsAndKwargs) {
    return defineOperation({
      name,
      input: argsAndKwargs,
      run: (args, call) => callInWorkspace(call, { ...args, name: tool.function }, nodeIds),
    });
  }
  const hasOwnWorkspace = "workspace" in tool.inputSchema.properties;
  return defineOperation<Record<string, unknown>>({
    name,
    input: hasOwnWorkspace ? anyArguments : namedArguments,
    run(given, call) {
      const { workspace: _, ...rest } = given;
      const kwargs = keywordArguments(tool, hasOwnWorkspace ? given : rest);
      const workspace = hasOwnWorkspace ? undefined : (given.workspace as string | undefined);
      return callInWorkspace(call, { name: tool.function, args: [], kwargs, workspace }, nodeIds);
    },
  });
}

function build(sql: SqlStorage, builtInNames: ReadonlySet<string>): Exposed[] {
  const offers = [...Map.groupBy(offeredTools(sql), ({ tool }) => `${tool.name} ${tool.function}`).values()];
  const offered = offers.map((same) => ({ ...(same.at(-1) as (typeof same)[number]), same }));
  return nameTools(offered, builtInNames).map(({ name, shortName, tool, same }) => {
    const nodeIds = same.map(({ nodeId }) => nodeId);
    const listing = { name, description: tool.description, inputSchema: listedSchema(tool), annotations: RUNS_CODE };
    return { listing, shortName, operation: operationFor(name, tool, nodeIds), nodeIds };
  });
}

/**
 * The tools that the online nodes offer. With no node online they all stay listed, so that a call learns of the outage
 * and not of an unknown tool.
 */
export function exposedFunctions({ sql, nodes }: HubServices, builtInNames: ReadonlySet<string>): Exposed[] {
  const all = built.get(sql) ?? build(sql, builtInNames);
  built.set(sql, all);
  const online = all.length > 0 ? nodes.online().map(({ id }) => id) : [];
  return online.length === 0 ? all : all.filter(({ nodeIds }) => nodeIds.some((id) => online.includes(id)));
}

export const offerToolsAnswer = answer(offerToolsQuestion, ({ tools }, { sql, transaction }, nodeId) => {
  transaction(() => replaceOfferedTools(sql, nodeId, tools));
  built.delete(sql);
  return null;
});
