// Whether a score owes something to the order of the test rows, or to their being training rows too.
import type { HeldOut } from "../../datasets/dataset.ts";
import { isSortedByResponse, repeatsTrainingRows } from "../../datasets/seals/test-rows.ts";
import type { Program } from "../syntax/program.ts";
import { isName, sizesOf, type Tree } from "../syntax/tree.ts";
import { findAll, namesIn, walk } from "../syntax/walk.ts";
import type { Binding } from "./types.ts";

/** Whether a test row's number is used for more than to pick out that row's own values. */
function readsRowNumbers(tree: Tree): boolean {
  const loops = findAll(tree, "for").filter(({ over }) => namesIn(over).some((name) => name.endsWith("_test")));
  const counters = new Set(loops.filter(({ over }) => over.kind === "range").map(({ counter }) => counter));
  return walk(tree).some(({ node, parent }) => {
    if (node.kind === "call" && node.name.startsWith("linspaced_")) return namesIn(node).includes("N_test");
    if (node.kind !== "name" || !node.variable || !counters.has(node.variable)) return false;
    const [container] = parent?.node.kind === "index" ? parent.node.parts : [];
    return !container || sizesOf(container).some((size) => isName(size, "N_train") || isName(size, "N"));
  });
}

/** Why the score must not be ranked, if so. `isIndependent` says that no entry of `log_lik` reads another row's labels. */
export async function rowLeak(
  { tree }: Pick<Program, "tree">,
  { dataset }: Binding,
  heldOut: HeldOut,
  isIndependent: boolean,
): Promise<string | undefined> {
  if (!dataset) return undefined;
  if ((!isIndependent || readsRowNumbers(tree)) && (await isSortedByResponse(dataset, heldOut))) {
    return "The test rows are sorted by the response, so a row's place and the labels before it give its own label away. Use neither, or shuffle the rows.";
  }
  const isRepeated = !heldOut.origin && (await repeatsTrainingRows(dataset, heldOut));
  return isRepeated
    ? "Many test rows are copies of training rows, so the score is not a held-out one. The operator must remove them from one of the files."
    : undefined;
}
