// What the Stan tools take in common.
import { createHash } from "node:crypto";
import { z } from "zod";
import { columnsArgumentSchema, dataArgumentSchema } from "../../protocol/datasets.ts";
import { sourceCodeSchema } from "../../protocol/names.ts";
import { stanConfigSchema } from "../../protocol/stan-config.ts";

export const modelArguments = {
  stan_code: sourceCodeSchema.describe("A whole Stan program"),
  data: dataArgumentSchema.optional(),
  columns: columnsArgumentSchema.optional(),
  drop_missing: z.boolean().optional().describe("Leave out training rows that lack a value which the model uses"),
};

export const configArgument = stanConfigSchema.prefault({});

/** A call that repeats another, on the same version of the data, joins it while it runs. */
export const joinKeyOf = (...parts: unknown[]): string =>
  createHash("sha256")
    .update(JSON.stringify(parts, (name, value) => (name === "dataFile" ? (value?.sha256 ?? value) : value)))
    .digest("hex");
