// The one sheet of a workbook that is read as the table.
import { type Batch, badTable, batchOf, type Cell, placeOf, quote, type Rules, type Source } from "./source.ts";
import { placeOfCell, readWorkbook, type Sheet } from "./xlsx.ts";

/** Under `missing`, this accepts formulas that have no value as missing values. */
const UNCALCULATED = "=";
const BATCH_CELLS = 100_000;
/** A sheet with this many times the numbers of any other is the table, and the others are notes or summaries. */
const DOMINANCE = 3;

const listed = (sheets: Sheet[]): string =>
  sheets
    .slice(0, 10)
    .map(({ name }) => quote(name))
    .join(", ");

function chooseSheet(sheets: Sheet[], { sheet: stated }: Rules): Sheet | undefined {
  if (stated !== undefined) {
    const sheet =
      sheets.find(({ name }) => name === stated) ??
      sheets.find(({ name }) => name.toLowerCase() === stated.toLowerCase());
    if (sheet) return sheet;
    throw badTable(`The workbook has no sheet ${quote(stated)} with cells.`, `Its sheets are ${listed(sheets)}.`);
  }
  // A sheet of notes has no numbers under its first row.
  const numbersIn = ({ rows }: Sheet) =>
    rows.slice(1).reduce((total, cells) => total + cells.filter((cell) => typeof cell === "number").length, 0);
  const all = sheets.map((sheet) => ({ sheet, size: numbersIn(sheet) })).sort((a, b) => b.size - a.size);
  const visible = all.filter(({ sheet }) => !sheet.isHidden);
  const [best, ...others] = visible.some(({ size }) => size > 0) ? visible : all;
  const rivals = others.filter(({ size }) => size * DOMINANCE > (best?.size ?? 0) || best?.size === 0);
  if (!best || rivals.length === 0) return best?.sheet;
  const tables = [best, ...rivals].map(({ sheet }) => sheet);
  throw badTable(`The workbook has a table on several sheets: ${listed(tables)}.`, "Name the sheet to read.", {
    sheet: best.sheet.name,
  });
}

/** A label that spans several rows is the label of each. Gives the ranges that it filled. */
function fillMerged({ rows, merges }: Sheet): string[] {
  return merges.filter((range) => {
    const [[top = 0, column = 0] = [], [bottom = 0] = []] = range.split(":").map(placeOfCell);
    const value = rows[top]?.[column];
    // A row with nothing else in it is part of a tall title.
    const covered = value === undefined ? [] : rows.slice(top + 1, bottom + 1).filter(Boolean);
    for (const cells of covered) cells[column] = value;
    return covered.length > 0;
  });
}

function refuseUncalculated({ rows, uncalculated }: Sheet, { drop_rows, missing, isFrozen }: Rules): void {
  const lines = [...uncalculated.difference(new Set(drop_rows))];
  if (lines.length === 0 || isFrozen || missing?.includes(UNCALCULATED)) return;
  // A row of totals has no numbers but its formulas. Any other row is data, and stays.
  const areSummaries = lines.every((line) => !rows[line - 1]?.some((cell) => typeof cell === "number"));
  throw badTable(
    `The formulas on ${placeOf({ format: "xlsx" }, ...lines.slice(0, 10_000))} have no stored value, since no spreadsheet has calculated them.`,
    "Open the workbook in a spreadsheet and save it, or read it without those values.",
    areSummaries && lines.length * 3 < rows.length && lines.length < 1000
      ? { drop_rows: lines }
      : { missing: [UNCALCULATED] },
  );
}

function* batchesOf({ rows }: Sheet): Generator<Batch> {
  const width = rows.reduce((most, { length }) => Math.max(most, length), 0);
  let [cells, firsts, lines] = [[] as Cell[], [0], [] as number[]];
  for (const [at, row] of rows.entries()) {
    for (let column = 0; row && column < width; column++) cells.push(row[column] ?? "");
    firsts.push(cells.length);
    lines.push(at + 1);
    if (cells.length < BATCH_CELLS && at < rows.length - 1) continue;
    yield batchOf(cells, firsts, lines);
    [cells, firsts, lines] = [[], [0], []];
  }
}

function sheetsOf(path: string, { isFrozen }: Rules): Sheet[] {
  try {
    return readWorkbook(path, { padsCodes: !isFrozen }).filter(({ rows }) => rows.length > 0);
  } catch {
    throw badTable("The file is a zip archive, but not a readable .xlsx workbook.", "Save it again as .xlsx or CSV.");
  }
}

export function openWorkbook(path: string, rules: Rules): Source {
  const sheets = sheetsOf(path, rules);
  const sheet = chooseSheet(sheets, rules);
  if (!sheet) return { format: "xlsx", remarks: [], batches: () => [] };
  refuseUncalculated(sheet, rules);
  const [merged] = rules.isFrozen ? [] : fillMerged(sheet);
  const remarks = [
    sheets.length > 1 &&
      `The sheet ${quote(sheet.name)} was read, and not ${listed(sheets.filter((each) => each !== sheet))}.`,
    merged !== undefined && `Merged cells such as ${merged} gave their value to each of their rows.`,
    sheet.duration !== undefined && `Durations such as that in ${sheet.duration} were read as hours.`,
  ].filter((remark) => remark !== false);
  return { format: "xlsx", remarks, batches: () => batchesOf(sheet) };
}
