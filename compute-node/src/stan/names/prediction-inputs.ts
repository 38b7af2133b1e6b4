// The inputs that each cell of a prediction was asked for. They are the caller's own rows, never held-out ones.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import type { DataArgument } from "../../../../src/protocol/datasets.ts";
import { cutText } from "../../../../src/protocol/limits.ts";
import { RUN_ASSETS, type Run } from "../../../../src/protocol/runs.ts";
import type { Summary } from "../../../../src/protocol/statistics.ts";
import { asCodes } from "../../datasets/column.ts";
import type { Rows } from "../../datasets/dataset.ts";
import { isTestName, stemOf } from "../binding/feeds.ts";
import type { Binding } from "../binding/types.ts";
import type { Tree } from "../syntax/tree.ts";
import { outputsOf } from "./axes.ts";
import { splitCell } from "./labels.ts";

const MOST_COLUMNS = 8;
const LONGEST_TEXT = 40;

const newRowsSchema = z.object({
  version: z.literal(1),
  /** By the size that counts the rows, such as `N_test`, and then by column. */
  cells: z.record(z.string(), z.record(z.string(), z.custom<unknown[]>(Array.isArray))),
  /** The sizes of each output, as they are written. */
  sizes: z.record(z.string(), z.array(z.string())),
});
type NewRows = z.infer<typeof newRowsSchema>;

async function cellsOf(rows: Rows, name: string): Promise<unknown[]> {
  const column = await rows.read(name);
  if (["integer", "real"].includes(column.summary.type)) return [...column.values];
  const { codes, texts } = asCodes(column);
  return Array.from(codes, (code) => texts[code]);
}

/** Keeps what the caller gave, in `data` and as a dataset, in the prediction's folder. */
export async function saveNewRows(folder: string, tree: Tree, binding: Binding, data: DataArgument, rows?: Rows) {
  const lists = new Map<string, { size: string; cells: unknown[] }>();
  const tested = Object.entries(binding.coding.variables ?? {}).filter(([name]) => isTestName(name));
  for (const name of new Set(tested.flatMap(([, { columns }]) => columns)))
    if (rows?.names.includes(name)) lists.set(name, { size: "N_test", cells: await cellsOf(rows, name) });
  for (const [key, cells] of Object.entries(data)) {
    const [size = "N_test"] =
      binding.declarations.find(({ name }) => name === key)?.sizes.map(({ text }) => text) ?? [];
    const column = binding.columns[key] ?? binding.coding.variables?.[key]?.columns;
    const isOneColumn = [column].flat().length === 1 && !binding.coding.variables?.[key]?.design;
    if (Array.isArray(cells)) lists.set(String(column && isOneColumn ? column : stemOf(key)), { size, cells });
  }
  const bySize = [...Map.groupBy(lists, ([, { size }]) => size)].map(([size, alike]) => [
    size,
    Object.fromEntries(alike.slice(0, MOST_COLUMNS).map(([name, { cells }]) => [name, cells])),
  ]);
  const newRows: NewRows = {
    version: 1,
    cells: Object.fromEntries(bySize),
    sizes: Object.fromEntries(outputsOf(tree).map(({ name, sizes }) => [name, sizes.map(({ text }) => text)])),
  };
  await writeFile(join(folder, RUN_ASSETS.newRows), JSON.stringify(newRows));
  return newRows;
}

export async function readNewRows({ run, folder }: { run: Run; folder: string }): Promise<NewRows | undefined> {
  if (!run.assets.includes(RUN_ASSETS.newRows)) return undefined;
  return newRowsSchema.parse(JSON.parse(await readFile(join(folder, RUN_ASSETS.newRows), "utf8")));
}

const brief = (cell: unknown): unknown =>
  typeof cell === "string" ? cutText(cell, LONGEST_TEXT) : Array.isArray(cell) ? cell.slice(0, MOST_COLUMNS) : cell;

export function withInputs(newRows: NewRows | undefined, summary: Summary): Summary {
  if (!newRows) return summary;
  const [cells, sizes] = [new Map(Object.entries(newRows.cells)), new Map(Object.entries(newRows.sizes))];
  const shown = Object.entries(summary.param_summary).map(([cell, numbers]) => {
    const [variable, indices] = splitCell(cell);
    const inputs = indices.flatMap((index, at) =>
      Object.entries(cells.get(sizes.get(variable)?.[at] ?? "") ?? {}).map(([name, all]) => [
        name,
        brief(all[index - 1]),
      ]),
    );
    return [cell, inputs.length > 0 ? { inputs: Object.fromEntries(inputs), ...numbers } : numbers];
  });
  return { ...summary, param_summary: Object.fromEntries(shown) };
}
