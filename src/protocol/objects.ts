// Live objects, and the library functions that nodes offer as tools.
import { z } from "zod";
import { defineQuestion } from "./tasks.ts";

export const OBJECT_ID = /^obj_[0-9a-f]{16}$/;

/** A function as a tool, before the Hub has settled its name. */
export const functionToolSchema = z.object({
  name: z.string().min(1).max(200),
  /** The dotted name that is called. */
  function: z.string().min(1).max(500),
  description: z.string().max(4000),
  inputSchema: z.looseObject({
    type: z.literal("object"),
    properties: z.record(z.string(), z.record(z.string(), z.unknown())).default({}),
  }),
  /** The parameter behind each property that had to be spelled differently, such as `mu` for `μ`. */
  parameterNames: z.record(z.string(), z.string()).optional(),
  /** Some parameter has a default other than `None`, so the tool lists `pass_none`. */
  hasDefaults: z.boolean().optional(),
  /** Set for the functions of a library. Scripts and generated servers have names that their authors chose. */
  library: z.string().max(200).optional(),
  /** Python gives no signature for it, so the tool takes `args` and `kwargs`. */
  takesArgsAndKwargs: z.boolean().optional(),
});
export type FunctionTool = z.infer<typeof functionToolSchema>;

/** Replaces all that this node offered before. */
export const offerToolsQuestion = defineQuestion({
  name: "offer_tools",
  params: z.object({ tools: z.array(functionToolSchema) }),
  answer: z.null(),
});
