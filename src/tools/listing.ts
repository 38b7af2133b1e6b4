import { z } from "zod";
import type { ToolListing } from "../protocol/replies.ts";
import { tools } from "./table.ts";

/** JSON Schema without the keywords that only cost a model tokens. */
export function jsonSchema(schema: z.ZodType, io: "input" | "output"): Record<string, unknown> {
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ jsonSchema: part }) {
      if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum;
      if (part.minimum === Number.MIN_SAFE_INTEGER) delete part.minimum;
      if (JSON.stringify(part.propertyNames) === '{"type":"string"}') delete part.propertyNames;
    },
  });
  return json;
}

let listings: ToolListing[] | undefined;

/** Made once, on first use: converting schemas costs more than a call. */
export function builtInListings(): ToolListing[] {
  listings ??= Array.from(tools.values(), ({ name, title, description, input, annotations, meta }) => ({
    name,
    title,
    description,
    inputSchema: { ...jsonSchema(input, "input"), type: "object" },
    annotations,
    _meta: meta,
  }));
  return listings;
}
