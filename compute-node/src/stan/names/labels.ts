// Puts names beside the indices of cells, and finds an index by its name.
import { readFile, writeFile } from "node:fs/promises";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { cutText } from "../../../../src/protocol/limits.ts";
import type { Run, RunInputs } from "../../../../src/protocol/runs.ts";
import { type RunStatistics, type Summary, tracesSchema } from "../../../../src/protocol/statistics.ts";
import { suggest } from "../../datasets/naming.ts";
import { parse } from "../syntax/parse.ts";
import { type Axes, type Axis, findAxes } from "./axes.ts";

const LONGEST_LABEL = 80;
const CELL = /\b([A-Za-z]\w*)\[(\d+(?:,\d+)*)\]/g;

/** `alpha[2,1]` as its variable and its indices. */
export function splitCell(cell: string): [variable: string, indices: number[]] {
  const [variable = "", indices] = cell.split(/[[\]]/);
  return [variable, indices?.split(",").map(Number) ?? []];
}

export function labelAt(axes: (Axis | undefined)[], indices: number[]): string | undefined {
  const labels = indices.flatMap((index, at) => axes[at]?.labels[index - 1] ?? []);
  return labels.length > 0 ? labels.map((label) => cutText(label, LONGEST_LABEL)).join(", ") : undefined;
}

export function labelOf(axes: Axes, cell: string): string | undefined {
  const [variable, indices] = splitCell(cell);
  return labelAt(axes.get(variable) ?? [], indices);
}

export function labelSummary<Some extends Summary>(axes: Axes, summary: Some): Some {
  const cells = Object.entries(summary.param_summary).map(([cell, numbers]) => {
    const label = labelOf(axes, cell);
    return [cell, label === undefined ? numbers : { label, ...numbers }];
  });
  return { ...summary, param_summary: Object.fromEntries(cells) };
}

/** In a flag, `alpha[2]` becomes `alpha[2] "birch"`. */
export function labelStatistics(axes: Axes, statistics: RunStatistics): RunStatistics {
  const { worst_parameters, flags, ...others } = statistics.sampler_diagnostics;
  function named(cell: string): string {
    const label = labelOf(axes, cell);
    return label === undefined ? cell : `${cell} ${JSON.stringify(label)}`;
  }
  const sampler_diagnostics = {
    ...others,
    worst_parameters: worst_parameters.map(({ name, ...rest }) => ({ name, label: labelOf(axes, name), ...rest })),
    flags: flags.map((flag) => flag.replace(CELL, named)),
  };
  return { ...labelSummary(axes, statistics), sampler_diagnostics };
}

export async function labelTraces(axes: Axes, path: string): Promise<void> {
  if (axes.size === 0) return;
  const traces = tracesSchema.parse(JSON.parse(await readFile(path, "utf8")));
  const cells = traces.cells.map((cell) => ({ ...cell, label: labelOf(axes, cell.name) }));
  await writeFile(path, JSON.stringify({ ...traces, cells }));
}

/** A run's `dims`. */
export const dimsOf = (axes: Axes): NonNullable<Run["dims"]> =>
  Object.fromEntries([...axes].map(([variable, each]) => [variable, each.map((axis) => axis?.name ?? null)]));

export async function axesOfRun(local: {
  run: Run;
  readCode(): Promise<string>;
  readInputs(): Promise<RunInputs>;
}): Promise<Axes> {
  const [code, inputs] = await Promise.all([local.readCode(), local.readInputs()]);
  return findAxes(parse(code), inputs, local.run.bound_columns);
}

/** The index, from 1, that has this label. */
export function indexOfLabel(variable: string, axis: Axis | undefined, label: string): number {
  const index = (axis?.labels.indexOf(label) ?? -1) + 1;
  if (index > 0) return index;
  throw new FermiacError(
    "unknown_variable",
    `${variable} has no cell named ${JSON.stringify(cutText(label, LONGEST_LABEL))}.`,
    axis ? suggest(label, axis.labels, "names") : "That index has no names. Give its number, from 1.",
  );
}

/** `alpha["birch"]` as `alpha[2]`. */
export function withIndices(axes: Axes, cell: string): string {
  const [, variable = "", inside] = /^\s*(\w+)\s*\[(.*["'].*)\]\s*$/s.exec(cell) ?? [];
  const indices = inside?.match(/"[^"]*"|'[^']*'|[^,\s][^,]*/g)?.map((index, at) => {
    return /^["']/.test(index) ? indexOfLabel(variable, axes.get(variable)?.[at], index.slice(1, -1)) : index;
  });
  return indices ? `${variable}[${indices}]` : cell;
}
