import { z } from "zod";

const lines = z.array(z.int().min(1)).max(10_000);
const texts = z.array(z.string().max(1000)).max(5000);

/** How to read a file, where the file alone does not say. Lines count from 1, as an editor or a spreadsheet shows them. */
export const readOptionsSchema = z
  .strictObject({
    encoding: z.string().max(40),
    sheet: z.string().max(200),
    delimiter: z.string().length(1),
    decimal: z.enum([".", ","]),
    /** The header's line, or 0 for none. */
    header: z.int().min(0),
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
