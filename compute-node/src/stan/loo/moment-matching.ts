// Evaluates a run's model for the statistics worker, which moves the draws to repair a high Pareto k.

import { z } from "zod";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import type { Points, Probe } from "../engines/types.ts";
import { LOG_LIK } from "../log-lik.ts";
import { bytesOf, doublesOf } from "../numbers.ts";

/**
 * Limits on the numbers sent to the model and back, in all and in one query. They bound the time that a repair takes.
 */
const MOST_NUMBERS = 100_000_000;
const NUMBERS_A_QUERY = 1_000_000;
const MOST_DIMENSIONS = 2000;

const questionSchema = z.union([
  z.object({ kind: z.literal("draws") }),
  z.object({ kind: z.literal("points"), values: z.string(), width: z.int(), entries: z.array(z.int()) }),
]);

const pack = (values: Float64Array, width: number) => ({ width, values: bytesOf(values).toString("base64") });

/** Answers `remote_model.py`, or declines with null. */
export function answerMomentMatching(probe: Probe) {
  let spent = 0;

  async function evaluate(points: Points, outputs: string[]) {
    const [result] = await probe.evaluate({ points, outputs: ["lp__", ...outputs] }, [{}]);
    return { values: result?.values ?? new Float64Array(), width: result?.width ?? 0 };
  }

  async function answer(question: z.infer<typeof questionSchema>): Promise<object | null> {
    const { unconstrained: dimensions, columns } = await probe.layout();
    if (dimensions > MOST_DIMENSIONS) return null;
    if (question.kind === "draws") {
      const { values, width } = await evaluate({ draws: "all" }, ["unconstrained__"]);
      return values.every(Number.isFinite) ? pack(values, width) : null;
    }

    const flat = doublesOf(Buffer.from(question.values, "base64"));
    const [count, cost] = [flat.length / dimensions, dimensions + (columns[LOG_LIK]?.length ?? 0)];
    spent += count * cost;
    if (spent > MOST_NUMBERS) return null;
    const table = new Float64Array(2 * count);
    const step = Math.ceil(NUMBERS_A_QUERY / cost);
    for (let first = 0; first < count; first += step) {
      const unconstrained = Array.from({ length: Math.min(step, count - first) }, (_, at) => [
        ...flat.subarray((first + at) * dimensions, (first + at + 1) * dimensions),
      ]);
      const { values, width } = await evaluate({ unconstrained }, [LOG_LIK]);
      for (const at of unconstrained.keys()) {
        const logLik = question.entries.reduce((sum, entry) => sum + (values[at * width + 1 + entry] ?? NaN), 0);
        table.set([values[at * width] ?? NaN, logLik], 2 * (first + at));
      }
    }
    return pack(table, 2);
  }

  // A model that fails here leaves its LOO unrepaired, but keeps its fit.
  return (question: unknown) =>
    answer(questionSchema.parse(question)).catch((error) =>
      error instanceof FermiacError ? null : Promise.reject(error),
    );
}
