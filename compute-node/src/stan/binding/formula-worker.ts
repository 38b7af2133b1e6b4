// Runs formulas. A formula is code, so it runs in a sandbox that mounts no files and is sent only the columns that it names.

import { z } from "zod";
import type { ComputeNode, Job } from "../../service.ts";
import { bytesOf, doublesOf } from "../numbers.ts";
import { createStatisticsWorkers } from "../statistics/workers.ts";

export interface FormulaCall {
  formula: string;
  rows: number;
  /** By the name that the formula uses. With `levels`, the values are codes from 0. */
  columns: Map<string, { values: Float64Array; levels?: string[] }>;
  /** From an earlier answer. What is left out is learned from these rows. */
  factors?: unknown;
  transforms?: unknown;
}

const doublesSchema = z.string().transform((text) => doublesOf(Buffer.from(text, "base64")));

const answerSchema = z.union([
  /** `values` go row by row. */
  z.object({ names: z.array(z.string()), values: doublesSchema, factors: z.unknown(), transforms: z.unknown() }),
  /** The names that are neither columns nor anything else that a formula may use. */
  z.object({ unknown: z.array(z.string()) }),
]);

export type EvaluateFormula = (call: FormulaCall) => Promise<z.infer<typeof answerSchema>>;

/** After the workers that every fit needs have loaded. */
const FIRST_SPARE_MS = 6000;

export type Formulas = ReturnType<typeof createFormulas>;

export function createFormulas(node: ComputeNode) {
  const workers = createStatisticsWorkers(node, "fermiac.formulas", FIRST_SPARE_MS);
  return ({ user, signal }: Pick<Job, "user" | "signal">): EvaluateFormula =>
    ({ columns, ...call }) => {
      const sent = [...columns].map(([name, { values, levels }]) => ({
        name,
        values: bytesOf(values).toString("base64"),
        levels,
      }));
      const args = { ...call, columns: sent };
      return workers.call({ user, signal, name: "formulas.design.design_matrix", files: [], args }, answerSchema);
    };
}
