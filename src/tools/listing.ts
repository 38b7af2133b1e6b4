import { z } from "zod";
import type { ToolListing } from "../protocol/replies.ts";
import { portableSchema } from "./schemas/portable.ts";
import { tools } from "./table.ts";

/** Every request to a model carries the list, and a call that exceeds one of these limits is told so. */
const UNLISTED_KEYWORDS = [
  "minLength",
  "maxLength",
  "minItems",
  "maxItems",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
];

function abridge(part: Record<string, unknown>): void {
  for (const keyword of UNLISTED_KEYWORDS) delete part[keyword];
  if (['""', "[]", "{}"].includes(JSON.stringify(part.default))) delete part.default;
}

/** JSON Schema without the keywords that say nothing. `edit` may change each part of it. */
export function jsonSchema(schema: z.ZodType, io: "input" | "output", edit?: typeof abridge): Record<string, unknown> {
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ jsonSchema: part }) {
      if (part.maximum === Number.MAX_SAFE_INTEGER) delete part.maximum;
      if (part.minimum === Number.MIN_SAFE_INTEGER) delete part.minimum;
      if (JSON.stringify(part.propertyNames) === '{"type":"string"}') delete part.propertyNames;
      edit?.(part);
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
    inputSchema: { ...portableSchema(jsonSchema(input, "input", abridge)), type: "object" },
    annotations,
    _meta: meta,
  }));
  return listings;
}
