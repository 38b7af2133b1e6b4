// The one reader: every table that Fermiac uses comes through here.
import { statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Profile } from "../../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { mergeReadOptions, type ReadOptions } from "../../../../src/protocol/read-options.ts";
import { isGzipped } from "../file-chunks.ts";
import { type ColumnPlan, TABLE_FILES } from "../table.ts";
import { KIND } from "./cells.ts";
import type { ColumnReader } from "./column-reader.ts";
import { describeTable } from "./describe.ts";
import { findLayout, nameColumns } from "./layout.ts";
import { withSpareColumn } from "./misfits.ts";
import { areCodes, decidePlans, heldOutPlan } from "./notations.ts";
import { dataRows, type RowFindings } from "./rows.ts";
import { cropped, refuseTableBeside } from "./second-table.ts";
import { badTable, placeOf, quote, type Rules, type Source } from "./source.ts";
import { findSummaryRows } from "./summary-rows.ts";
import { BITS } from "./totals.ts";
import { refuseAmbiguity, refuseSecondHeader, refuseSpaces } from "./warnings.ts";
import { writeCells } from "./write-cells.ts";

const BLOCK_CELLS = 1 << 20;
/** Subtotals, then their total, then totals at the other end. */
const SEARCHES_FOR_TOTALS = 3;

export interface ReadRequest {
  path: string;
  format: Profile["format"];
  /** An empty folder for the parsed table. */
  folder: string;
  rules: Rules;
  /** For held-out rows: the training columns. No error then quotes a cell. */
  like?: [name: string, plan: ColumnPlan][];
}

/** For each column of the file, its plan, or null to leave it out. */
type Plans = (ColumnPlan | null)[];

async function openSource({ path, format, rules }: ReadRequest): Promise<Source> {
  if (format === "xlsx") return (await import("./workbook.ts")).openWorkbook(path, rules);
  if (format === "parquet") return (await import("./parquet.ts")).openParquet(path);
  return (await import("./delimited.ts")).openDelimited(path, rules);
}

/** A held-out column may differ from its training column in case and punctuation, as R rewrites `Body mass` to `Body.mass`. */
function spelledLike(names: string[], like: ReadRequest["like"] = []): string[] {
  const loose = (name: string) =>
    name
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
  const [training, own] = [new Set(like.map(([name]) => name)), new Set(names)];
  const [lacking, spare] = [Map.groupBy(training.difference(own), loose), Map.groupBy(own.difference(training), loose)];
  return names.map((name) => {
    const [[match, rival] = [], alike] = [lacking.get(loose(name)), spare.get(loose(name))];
    return match && !rival && loose(name) && alike?.join() === name ? match : name;
  });
}

async function* firstOf<Item>(items: AsyncIterable<Item>): AsyncGenerator<Item> {
  for await (const item of items) return yield item;
}

async function read(request: ReadRequest): Promise<void> {
  const { path, format, folder, rules, like } = request;
  const source = cropped(await openSource(request), rules);
  const layout = await withSpareColumn(await findLayout(source, rules), source, rules);
  const columns = nameColumns(spelledLike(layout.names, like));
  const unknown = like ? undefined : rules.text?.find((name) => !columns.some((column) => column.name === name));
  if (unknown !== undefined) {
    const names = columns.slice(0, 20).map(({ name }) => quote(name));
    throw badTable(`There is no column ${quote(unknown)} to keep as text.`, `The columns are ${names.join(", ")}.`);
  }
  // Text has no more cells than bytes, and a needlessly large block would cost the daemon a full garbage collection.
  const blockCells =
    format === "csv" && !isGzipped(path) ? Math.min(BLOCK_CELLS, 8 * statSync(path).size) : BLOCK_CELLS;
  const store = { path: join(folder, TABLE_FILES.cells), blockRows: Math.ceil(blockCells / columns.length) };
  const [dropped, keptLines, training] = [new Set(rules.drop_rows), new Set(rules.keep_rows), new Map(like)];
  const isKept = (line: number) => Boolean(rules.isFrozen) || keptLines.has(line);

  async function pass(plans: Plans, isSample = false) {
    const found: RowFindings = { blanks: 0, comments: [], notes: [], lastLine: 0 };
    const rows = dataRows(source, layout, { dropped, isKept, mended: keptLines }, found);
    const planned = columns.map(({ name }, at) => ({ name, plan: plans[at] ?? null }));
    return { ...(await writeCells(isSample ? firstOf(rows) : rows, planned, store)), found };
  }

  function plansFrom(readers: ColumnReader[]): Plans {
    const decisions = decidePlans(readers, source, rules);
    return readers.map((reader, at) => {
      if (!layout.names[at] && reader.counts[KIND.empty] === reader.rows && rules.header !== 0) return null;
      const plan = like ? training.get(reader.name) : decisions[at]?.plan;
      return plan ? (like ? heldOutPlan(reader, plan, source, rules) : plan) : null;
    });
  }

  /** Plans from the first rows are right for most files, and save them a second pass. */
  async function readAll() {
    const sample = await pass(
      columns.map(() => ({ notation: "point", missing: rules.missing })),
      true,
    );
    if (sample.rows === 0)
      throw badTable("The table has a header but 0 rows.", "Add the rows of data below the header.");
    // Texts are kept only once all the numbers have shown the need, since a column that keeps them does not scan its numbers.
    const guess = plansFrom(sample.readers).map((plan) => plan && (like ? plan : { ...plan, keeps: undefined }));
    const first = await pass(guess);
    const [plans, decisions] = [plansFrom(first.readers), decidePlans(first.readers, source, rules)];
    let last = isDeepStrictEqual(plans, guess) ? first : await pass(plans);
    const isCoded = (at: number) =>
      !like && !rules.decimal && plans[at]?.keeps === "spelling" && areCodes(last.readers[at] as ColumnReader);
    if (plans.some((_, at) => isCoded(at)))
      last = await pass(plans.map((plan, at) => (plan && isCoded(at) ? { ...plan, keeps: "text" } : plan)));
    return { ...last, decisions };
  }

  const remarks: string[] = [];
  let table = await readAll();
  async function leaveOut(lines: number[], what: string): Promise<void> {
    remarks.push(`Left out as ${what}: ${placeOf(source, ...lines)}. If that is data, list it under keep_rows.`);
    for (const line of lines) dropped.add(line);
    table = await readAll();
  }

  if (!like && !rules.isFrozen && !(rules.first_column ?? rules.last_column)) await refuseTableBeside(table, layout);
  if (table.found.notes.length > 0) await leaveOut(table.found.notes, "notes below the table");
  for (let round = 0; round < SEARCHES_FOR_TOTALS && !source.schema && !rules.isFrozen; round++) {
    const { lines, bits } = (await findSummaryRows(table, isKept)) ?? { lines: [], bits: 0 };
    if (lines.length === 0 || (like && bits < BITS.heldOut)) break;
    const place = placeOf(source, ...lines);
    // Which rows are scored is for the operator to settle.
    if (like) throw badTable(`The totals or averages of the other rows stand on ${place}.`, "Remove them.");
    if (bits < BITS.sure) {
      const hint = "Leave it out or, if it is data, list it under keep_rows.";
      throw badTable(`What stands on ${place} may be totals or averages of the other rows.`, hint, {
        drop_rows: lines,
      });
    }
    await leaveOut(lines, "totals or averages of other rows");
  }
  if (!like && !rules.isFrozen && !source.schema) {
    refuseSpaces(table.kept, rules);
    refuseSecondHeader(table.readers, source, rules);
    for (const [at, decision] of table.decisions.entries())
      refuseAmbiguity(table.readers[at] as ColumnReader, decision, source);
  }
  const beyond = rules.drop_rows?.find((line) => line > table.found.lastLine);
  if (beyond) throw badTable(`The file has no ${placeOf(source, beyond)} to leave out.`, "Correct drop_rows.");

  for (const [index, { plan, texts, numbers }] of table.kept.entries()) {
    if (plan.notation === "text" || plan.keeps)
      await writeFile(join(folder, TABLE_FILES.texts(index)), JSON.stringify(texts));
    if (plan.keeps) await writeFile(join(folder, TABLE_FILES.numbers(index)), Float64Array.from(numbers));
  }
  const info = describeTable({
    ...table,
    source,
    rules,
    columns,
    remarks: [...source.remarks, ...layout.remarks, ...remarks],
  });
  await writeFile(join(folder, TABLE_FILES.info), JSON.stringify(info));
}

/** A refusal's `suggested_read` includes the options that were given, so that it can be passed as it stands. */
export async function readTable(request: ReadRequest): Promise<void> {
  try {
    await read(request);
  } catch (error) {
    if (error instanceof FermiacError && error.details.suggested_read) {
      const { isFrozen, ...given } = request.rules;
      error.details.suggested_read = mergeReadOptions(given, error.details.suggested_read as ReadOptions);
    }
    throw error;
  }
}
