import { z } from "zod";
import { FermiacError } from "./errors.ts";

const lines = z.array(z.int().min(1)).max(10_000);
const texts = z.array(z.string().max(1000)).max(5000);

/** How to read a file, where the file alone does not say. Lines count from 1, as an editor or a spreadsheet shows them. */
export const readOptionsSchema = z
  .strictObject({
    encoding: z.string().max(40),
    sheet: z.string().max(200),
    delimiter: z.string().regex(/^[\t !#-~]$/, "must be one ASCII character"),
    decimal: z.enum([".", ","]),
    /** The header's line, or 0 for none. */
    header: z.int().min(0),
    /** The table's last line, if another table follows it, or 0 for the file's. */
    last_row: z.int().min(0),
    /** Its columns by position, from 1, if another stands beside it. */
    first_column: z.int().min(1),
    last_column: z.int().min(1),
    /** Columns to keep exactly as typed. */
    text: texts,
    /** Texts that mean "no value", in every column. */
    missing: texts,
    dates: z.enum(["dmy", "mdy"]),
    drop_rows: lines,
    /** Lines that are data although they look like totals or notes. */
    keep_rows: lines,
  })
  .partial();
export type ReadOptions = z.infer<typeof readOptionsSchema>;

/** `given` is an object, or its JSON. A refusal calls it `name`. */
export function parseReadOptions(given: unknown, name = "read"): ReadOptions {
  try {
    return readOptionsSchema.parse(typeof given === "string" ? JSON.parse(given) : given);
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    throw new FermiacError(
      "invalid_arguments",
      issue ? `${[name, ...issue.path].join(".")}: ${issue.message}.` : `${name} is not JSON.`,
      `Give an object such as {"header": 0}. Its keys are ${Object.keys(readOptionsSchema.shape).join(", ")}.`,
    );
  }
}

/** A later value replaces an earlier one, but lists are joined. */
export function mergeReadOptions(...all: ReadOptions[]): ReadOptions {
  const merged: Record<string, unknown> = {};
  for (const [key, value] of all.flatMap((options) => Object.entries(options))) {
    const earlier = merged[key];
    if (value === undefined) continue;
    merged[key] = Array.isArray(earlier) && Array.isArray(value) ? [...new Set([...earlier, ...value])] : value;
  }
  return merged;
}
