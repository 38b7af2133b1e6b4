// The program that averages one output over groups of rows, so that only the averages leave the engine.
import type { StanData, StanValue } from "../../stan/binding/stan-data.ts";
import type { Declaration } from "../../stan/syntax/declarations.ts";
import { applyEdits, insert } from "../../stan/syntax/edits.ts";
import { type Expression, type Node, sizesOf, type Tree } from "../../stan/syntax/tree.ts";
import { walk } from "../../stan/syntax/walk.ts";

/** A matrix with a row for each group, and a column for each of a row's cells. */
export const MEANS = "effect_means_";

const ints = (dims: number[], values: number[]): StanValue => ({
  dims,
  values: Float64Array.from(values),
  isInt: true,
});

/** `groups` hold rows from 0. */
export function groupData(groups: number[][]): StanData {
  const ends = [0];
  for (const { length } of groups) ends.push((ends.at(-1) ?? 0) + length);
  const rows = groups.flat().map((row) => row + 1);
  return new Map([
    ["effect_groups_", ints([], [groups.length])],
    ["effect_ends_", ints([ends.length], ends)],
    ["effect_size_", ints([], [rows.length])],
    ["effect_rows_", ints([rows.length], rows)],
  ]);
}

/** `rowAxis` is the output's index that runs over the rows. Where all rows are one group, none need be picked. */
export function withMeans(
  { code, blocks }: Tree,
  { name, sizes }: Declaration,
  rowAxis: number,
  isGrouped: boolean,
): string {
  const width = sizes[1 - rowAxis]?.text ?? "1";
  const rows = isGrouped ? "effect_rows_[(effect_ends_[group_] + 1):effect_ends_[group_ + 1]]" : ":";
  const indices = sizes.map((_, at) => (at === rowAxis ? rows : "cell_"));
  const data = `
  int effect_groups_; array[effect_groups_ + 1] int effect_ends_; int effect_size_; array[effect_size_] int effect_rows_;`;
  const means = `
  matrix[effect_groups_, ${width}] ${MEANS};
  for (group_ in 1:effect_groups_) for (cell_ in 1:${width})
    ${MEANS}[group_, cell_] = mean(to_vector(${String(indices) === ":" ? name : `${name}[${indices}]`}));`;
  return applyEdits(code, [
    insert(blocks.data?.bodyEnd ?? 0, data),
    insert(blocks["generated quantities"]?.bodyEnd ?? 0, means),
  ]);
}

/**
 * Whether a call such as `mean(x)` or `sd(X[, k])` is over all rows. Anything but a choice of column may pick out one row.
 * `rowCounts` are the sizes that count the rows.
 */
export function isOverAllRows(call: Expression, rowCounts: string[]): boolean {
  function hasRowsFirst(table?: Expression): boolean {
    const [first] = sizesOf(table);
    return first?.kind === "name" && rowCounts.includes(first.name);
  }
  const isColumn = (node?: Node) =>
    node?.kind === "index"
      ? node.parts[1]?.kind === "range" && node.parts[1].parts.length === 0 && hasRowsFirst(node.parts[0])
      : node?.kind === "call" && node.name === "col" && hasRowsFirst(node.parts[0]);
  return walk(call).every(({ node, parent }) => {
    if (node.kind === "index") return isColumn(node);
    return node.kind !== "name" || !node.variable || node.variable.role === "global" || isColumn(parent?.node);
  });
}
