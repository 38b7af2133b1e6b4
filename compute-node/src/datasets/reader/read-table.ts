// The one reader: every table that Fermiac uses comes through here.
import { statSync } from "node:fs";
import { open, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Profile } from "../../../../src/protocol/datasets.ts";
import { type ColumnInfo, type Notation, TABLE_FILES, type TableInfo } from "../table.ts";
import { KIND } from "./cells.ts";
import { ColumnReader } from "./column-reader.ts";
import { doubtsOf } from "./doubts.ts";
import { dataRows, findLayout, type Layout } from "./layout.ts";
import {
  decideNotations,
  heldOutNotation,
  refuseAmbiguity,
  refuseSecondHeader,
  refuseSpaces,
  refuseTotals,
} from "./notations.ts";
import { badTable, clip, quote, type Row, type Source } from "./source.ts";

const BLOCK_CELLS = 1 << 20;
const PREVIEW = { rows: 8, columns: 30 };
const LEVELS_SHOWN = { each: 50, inAll: 2000 };

export interface ReadRequest {
  path: string;
  format: Profile["format"];
  /** An empty folder for the parsed table. */
  folder: string;
  /** For held-out rows: the training columns. No error then quotes a cell. */
  like?: [name: string, notation: Notation][];
}

/** For each column of the file, its notation, or null to leave it out. */
type Plan = (Notation | null)[];

async function openSource({ path, format }: ReadRequest): Promise<Source> {
  if (format === "xlsx") return (await import("./workbook.ts")).openWorkbook(path);
  if (format === "parquet") return (await import("./parquet.ts")).openParquet(path);
  return (await import("./delimited.ts")).openDelimited(path);
}

/** A held-out column may differ from its training column in case and punctuation, as R rewrites `Body mass` to `Body.mass`. */
function spelledLike(layout: Layout, like: ReadRequest["like"] = []): Layout {
  const loose = (name: string) =>
    name
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
  const [training, own] = [new Set(like.map(([name]) => name)), new Set(layout.names)];
  const [lacking, spare] = [Map.groupBy(training.difference(own), loose), Map.groupBy(own.difference(training), loose)];
  const names = layout.names.map((name) => {
    const [[match, rival] = [], alike] = [lacking.get(loose(name)), spare.get(loose(name))];
    return match && !rival && loose(name) && alike?.join() === name ? match : name;
  });
  return { ...layout, names };
}

const readersFor = ({ names }: Layout, plan: Plan): ColumnReader[] =>
  names.map((name, at) => new ColumnReader(name || `column_${at + 1}`, plan[at] ?? "point"));

function planFrom(readers: ColumnReader[], { names }: Layout, source: Source, like: ReadRequest["like"]): Plan {
  const [training, decisions] = [new Map(like), decideNotations(readers, source)];
  return readers.map((reader, at) => {
    if (!names[at] && reader.counts[KIND.empty] === reader.rows) return null;
    const notation = like ? training.get(reader.name) : decisions[at]?.notation;
    return notation ? (like ? heldOutNotation(reader, notation, source) : notation) : null;
  });
}

/** A first guess, from the first rows, which is right for most files and saves them a second pass. */
async function guessPlan(source: Source, layout: Layout, like: ReadRequest["like"]): Promise<Plan> {
  const readers = readersFor(layout, []);
  for await (const rows of dataRows(source, layout)) {
    for (const { cells, line } of rows) for (const [at, reader] of readers.entries()) reader.add(cells[at] ?? "", line);
    return planFrom(readers, layout, source, like);
  }
  throw badTable("The table has a header but 0 rows.", "Add the rows of data below the header.");
}

async function writeCells(source: Source, layout: Layout, plan: Plan, { path, format, folder }: ReadRequest) {
  const readers = readersFor(layout, plan);
  const kept = readers.filter((_, at) => plan[at]);
  // Text has no more cells than bytes, and a needlessly large block would cost the daemon a full garbage collection.
  const blockCells = format === "csv" ? Math.min(BLOCK_CELLS, statSync(path).size) : BLOCK_CELLS;
  const blockRows = Math.ceil(blockCells / readers.length);
  const block = new Float64Array(blockRows * readers.length);
  const [preview, remarks]: [string[][], string[]] = [[], []];
  let last: Row = { cells: [], line: 0 };
  let height = 0;
  await using file = await open(join(folder, TABLE_FILES.cells), "w");
  const flush = () =>
    file.writeFile(
      Buffer.concat(
        plan.flatMap((notation, at) =>
          notation ? [new Uint8Array(block.buffer, 8 * at * blockRows, 8 * height)] : [],
        ),
      ),
    );
  const lastValues = () => readers.map((_, at) => block[at * blockRows + height - 1] ?? NaN);
  const shown = (value: number, at: number) => {
    const reader = readers[at];
    return Number.isNaN(value) ? "" : clip(reader?.notation === "text" ? (reader.texts[value] ?? "") : String(value));
  };

  for await (const rows of dataRows(source, layout, remarks)) {
    for (last of rows) {
      if (height === blockRows) {
        await flush();
        height = 0;
      }
      const { cells, line } = last;
      for (let at = 0; at < readers.length; at++)
        block[at * blockRows + height] = readers[at]?.add(cells[at] ?? "", line) ?? NaN;
      height++;
      if (preview.length < PREVIEW.rows)
        preview.push(
          lastValues()
            .map(shown)
            .filter((_, at) => plan[at])
            .slice(0, PREVIEW.columns),
        );
    }
  }
  await flush();
  return { readers, kept, blockRows, preview, remarks, last: { ...last, values: lastValues() } };
}

function describe(reader: ColumnReader, levelsShown: number, source: Source): ColumnInfo {
  const { warning, ...doubts } = doubtsOf(reader, Boolean(source.schema));
  return { summary: { ...reader.summarize(levelsShown), warning }, notation: reader.notation, ...doubts };
}

export async function readTable(request: ReadRequest): Promise<void> {
  const { folder, like } = request;
  const source = await openSource(request);
  const layout = spelledLike(await findLayout(source), like);
  const guess = await guessPlan(source, layout, like);
  const firstPass = await writeCells(source, layout, guess, request);
  const plan = planFrom(firstPass.readers, layout, source, like);
  const pass = plan.every((notation, at) => notation === guess[at])
    ? firstPass
    : await writeCells(source, layout, plan, request);
  const { readers, kept, blockRows, preview } = pass;

  if (!source.schema) refuseTotals(readers, pass.last, source);
  if (!like && !source.schema) {
    refuseSpaces(readers);
    refuseSecondHeader(readers, source);
    refuseAmbiguity(readers, decideNotations(firstPass.readers, source), source);
  }
  const repeated = [...Map.groupBy(kept, ({ name }) => name)].find(([, alike]) => alike.length > 1);
  if (repeated) throw badTable(`Several columns are named ${quote(repeated[0])}.`, "Give each column its own name.");

  const texts = kept.filter(({ notation }) => notation === "text");
  for (const reader of texts)
    await writeFile(join(folder, TABLE_FILES.texts(kept.indexOf(reader))), JSON.stringify(reader.texts));
  const levelsShown = Math.min(LEVELS_SHOWN.each, Math.floor(LEVELS_SHOWN.inAll / texts.length));
  const info: TableInfo = {
    format: source.format,
    rows: readers[0]?.rows ?? 0,
    columns: kept.map((reader) => describe(reader, levelsShown, source)),
    blockRows,
    preview,
    remarks: [
      ...source.remarks,
      ...layout.remarks,
      ...pass.remarks,
      ...(plan.includes("comma") ? ["Numbers have decimal commas."] : []),
    ],
  };
  await writeFile(join(folder, TABLE_FILES.info), JSON.stringify(info));
}
