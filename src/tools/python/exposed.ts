// The functions of the libraries and scripts that nodes serve, as tools.
import { z } from "zod";
import type { HubServices } from "../../hub/services.ts";
import { offeredTools, replaceOfferedTools } from "../../hub/tables/libraries.ts";
import { type FunctionTool, offerToolsQuestion } from "../../protocol/objects.ts";
import type { ToolListing } from "../../protocol/replies.ts";
import { answer, defineOperation, type Operation } from "../tool.ts";
import { callArguments, callInWorkspace } from "./objects.ts";
import { RUNS_CODE } from "./workspaces.ts";

interface Exposed {
  listing: ToolListing;
  operation: Operation;
  nodeIds: string[];
}

/** Built once for each change, since every call of such a tool looks it up. */
const built = new WeakMap<SqlStorage, Exposed[]>();

const argsAndKwargs = z.strictObject(callArguments);
const namedArguments = z.looseObject({ workspace: callArguments.workspace });
const anyArguments = z.looseObject({});

function parsedIfJson(value: unknown, type: unknown): unknown {
  if (typeof value !== "string" || (type !== "object" && type !== "array")) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

function operationFor(name: string, tool: FunctionTool, nodeIds: string[]): Operation {
  const { properties } = tool.inputSchema;
  if (tool.takesArgsAndKwargs) {
    return defineOperation({
      name,
      input: argsAndKwargs,
      run: (args, call) => callInWorkspace(call, { ...args, name: tool.function }, nodeIds),
    });
  }
  const hasOwnWorkspace = "workspace" in properties;
  return defineOperation<Record<string, unknown>>({
    name,
    input: hasOwnWorkspace ? anyArguments : namedArguments,
    run(given, call) {
      const named = Object.entries(given).filter(([key]) => hasOwnWorkspace || key !== "workspace");
      const kwargs = Object.fromEntries(named.map(([key, value]) => [key, parsedIfJson(value, properties[key]?.type)]));
      const workspace = hasOwnWorkspace ? undefined : (given.workspace as string | undefined);
      return callInWorkspace(call, { name: tool.function, args: [], kwargs, workspace }, nodeIds);
    },
  });
}

/** Clients take only these characters in a tool's name, and 64 of them. */
const asToolName = (text: string): string => text.replace(/[^A-Za-z0-9_-]/g, "_").slice(-64);

function build(sql: SqlStorage, builtInNames: ReadonlySet<string>): Exposed[] {
  const offers = [...Map.groupBy(offeredTools(sql), ({ tool }) => `${tool.name} ${tool.function}`).values()];
  const byName = Map.groupBy(offers, (same) => asToolName(same[0]?.tool.name ?? ""));
  const taken = new Set(builtInNames);
  return offers.flatMap((same) => {
    const tool = same.at(-1)?.tool;
    if (!tool) return [];
    const own = asToolName(tool.name);
    const clashes = builtInNames.has(own) || Number(byName.get(own)?.length) > 1;
    const wanted = clashes ? asToolName(tool.function.replace(/[^.]*$/, "") + tool.name) : own;
    let name = wanted;
    for (let count = 2; taken.has(name); count++) name = asToolName(`${wanted}_${count}`);
    taken.add(name);
    const nodeIds = same.map(({ nodeId }) => nodeId);
    const properties = {
      ...tool.inputSchema.properties,
      workspace: tool.inputSchema.properties.workspace ?? { type: "string" },
    };
    const listing = {
      name,
      description: tool.description,
      inputSchema: { ...tool.inputSchema, properties },
      annotations: RUNS_CODE,
    };
    return [{ listing, operation: operationFor(name, tool, nodeIds), nodeIds }];
  });
}

/** With no node online they all stay listed, so that a call learns of the outage and not of an unknown tool. */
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
