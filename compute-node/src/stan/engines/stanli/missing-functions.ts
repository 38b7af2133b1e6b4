// Generators that stanli lacks and that replicated data often needs, written in Stan. Each draws as Stan Math does, and
// the differential test holds it to CmdStan's values. A call with other types does not compile, and so goes to CmdStan.
import { type Edit, insert } from "../../syntax/edits.ts";
import type { Tree } from "../../syntax/tree.ts";
import { findAll } from "../../syntax/walk.ts";

const PREFIX = "fermiac_";

const ordinal = (name: string, cdf: string) => `int ${PREFIX}${name}(real eta, vector c) {
  vector[rows(c)] above = ${cdf}(eta - c); return categorical_rng(append_row(1, above) - append_row(above, 0)); }`;

const DEFINITIONS = new Map([
  ["ordered_logistic_rng", ordinal("ordered_logistic_rng", "inv_logit")],
  ["ordered_probit_rng", ordinal("ordered_probit_rng", "Phi")],
  [
    "beta_proportion_rng",
    `real ${PREFIX}beta_proportion_rng(real mu, real kappa) { return beta_rng(mu * kappa, kappa - mu * kappa); }`,
  ],
  [
    "skew_normal_rng",
    `real ${PREFIX}skew_normal_rng(real xi, real omega, real alpha) {
      real u = normal_rng(0, omega); real v = normal_rng(0, omega); return xi + (v > alpha * u ? -u : u); }`,
  ],
]);

/** Edits that turn the program's calls of them to these definitions. */
export function missingFunctions(tree: Tree): { functions: string; edits: Edit[] } {
  const calls = findAll(tree, "call").filter(({ name, definitions }) => DEFINITIONS.has(name) && !definitions);
  return {
    functions: [...new Set(calls.map(({ name }) => DEFINITIONS.get(name)))].join("\n"),
    edits: calls.map(({ nameStart }) => insert(nameStart, PREFIX)),
  };
}
