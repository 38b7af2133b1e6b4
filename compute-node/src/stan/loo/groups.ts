// Checks a `log_lik` with one entry for each group. Such an entry cannot be integrated over one response, so this only
// tests that it is a density of the untransformed response, which needs no Jacobian.
import type { DensityCheck } from "../../../../src/protocol/runs.ts";
import type { Program } from "../syntax/program.ts";
import type { Expression } from "../syntax/tree.ts";
import { findAll } from "../syntax/walk.ts";

const SELECTORS = ["segment", "head", "tail", "to_vector", "to_row_vector", "to_array_1d"];

function isPartOf(expression: Expression | undefined, responses: string[]): boolean {
  if (expression?.kind === "name")
    return responses.includes(expression.name) || isPartOf(expression.variable?.value, responses);
  const selects = expression?.kind === "index" || (expression?.kind === "call" && SELECTORS.includes(expression.name));
  return selects && isPartOf(expression.parts[0], responses);
}

/** `responses` are the data variables that hold them. */
export function checkGroupedDensity({ tree }: Program, responses: string[]): [DensityCheck, comparable: boolean] {
  const densities = findAll(tree.blocks["generated quantities"], "call").filter(({ name }) => /_lp[dm]f$/.test(name));
  const isPlain = densities.length > 0 && densities.every(({ parts }) => isPartOf(parts[0], responses));
  const reason = isPlain
    ? "Its entries are for groups, so they were not integrated. Each takes a density of the response as it is."
    : "Its entries are for groups, and are not plainly densities of the response as it is in the data.";
  return [{ status: "not_checked", method: "numerical", reason }, isPlain];
}
