// Stan declarations that bind to a dataset's columns.
import type { ColumnSummary } from "../../../src/protocol/datasets.ts";
import type { Dataset, HeldOut, Label } from "./dataset.ts";
import { stemsOf } from "./naming.ts";
import { ABSENT } from "./reader/cells.ts";
import { quote } from "./reader/source.ts";
import type { Column, ColumnInfo } from "./table.ts";

export const LARGEST_INT = 2 ** 31 - 1;
/** The length of a suggested data block, kept short enough that it is never cut from a result. */
const BLOCK_CHARACTERS = 5000;
const MOST_SUGGESTED_LEVELS = 10_000;
const ID_NAME = /(^|_)(id|idx|group)$/i;

type Shape = "codes" | "binary" | "ids" | "int" | "real";

function shapeOf({ name, type, min, max, n_levels }: ColumnSummary, label?: Label): Shape {
  if (type === "text") return label?.kind === "response" && n_levels === 2 ? "binary" : "codes";
  if (type === "real" || type === "date" || Math.max(-(min ?? 0), max ?? 0) > LARGEST_INT) return "real";
  if (label || type === "boolean") return "int";
  return ID_NAME.test(name) && (min ?? 0) >= 1 ? "ids" : "real";
}

function fits({ values, texts }: Column, shape: Shape, training: ColumnInfo): boolean {
  if (texts?.some((text) => ABSENT.test(text) && !training.summary.levels?.includes(text))) return false;
  return values.every((value) =>
    shape === "ids" ? Number.isInteger(value) && value >= 1 && value <= LARGEST_INT : !Number.isNaN(value),
  );
}

function declarationsOf(stem: string, shape: Shape): string[] {
  const count = `K_${stem}`.replace(/_test$/, "_test_levels");
  const element =
    shape === "int" ? "int" : shape === "binary" ? "int<lower=0, upper=1>" : `int<lower=1, upper=${count}>`;
  const typeFor = (rows: string) => (shape === "real" ? `vector[N_${rows}]` : `array[N_${rows}] ${element}`);
  const variables = ["train", "test"].map((rows) => `${typeFor(rows)} ${stem}_${rows};`);
  return shape === "codes" || shape === "ids" ? [`int<lower=1> ${count};`, ...variables] : variables;
}

/** A column with gaps is declared only if the response has gaps too, since then the block needs `drop_missing` anyway. */
async function declare(column: ColumnInfo, stem: string, dataset: Dataset, test?: HeldOut): Promise<string[]> {
  const { name, n_missing, n_levels = 0 } = column.summary;
  const { labels, responses, train } = dataset;
  const isResponse = responses.includes(name);
  const leftOut = (why: string) => [`// ${stem} is left out: ${why}.`];
  if (n_levels > MOST_SUGGESTED_LEVELS) return leftOut(`it has ${n_levels} different texts`);
  if (n_missing === train.rows) return leftOut("it is empty");
  const suspectCell = column.stray ?? column.absent;
  if (suspectCell)
    return leftOut(
      `row ${suspectCell.row} holds ${quote(suspectCell.text)}. Upload it with that under read.missing, or list its levels`,
    );
  const shape = shapeOf(column.summary, labels.get(name));
  const fitsTest = async (rows: HeldOut) =>
    rows.names.includes(name) && (labels.has(name) || fits(await rows.feature(name), shape, column));
  if (test && !(await fitsTest(test))) return leftOut("some of its test cells are missing or of another type");
  const lines = declarationsOf(stem, shape);
  if (n_missing === 0) return lines;
  const note = `// ${n_missing} missing: needs drop_missing`;
  const isDropping = train.columns.some(({ summary }) => responses.includes(summary.name) && summary.n_missing > 0);
  const isSparse = n_missing > Math.max(3, train.rows / 10);
  return [`${isResponse || (isDropping && !isSparse) ? "" : "// "}${lines.join(" ")} ${note}`];
}

/** The declaration under which a variable of this name would bind to a column, if there is such a column. */
export function declarationFor({ train, labels }: Dataset, variable: string): string | undefined {
  const [, stem, suffix = ""] = /^(.*?)(_train|_test)?$/.exec(variable) ?? [];
  const stems = stemsOf(train.names);
  const column = train.columns.find(({ summary }) => stems.get(summary.name) === stem);
  if (!column) return undefined;
  const isReal = shapeOf(column.summary, labels.get(column.summary.name)) === "real";
  return `${isReal ? `vector[N${suffix}]` : `array[N${suffix}] int`} ${variable};`;
}

/** A data block that binds as it stands, to the test rows too if they are given. */
export async function suggestDataBlock(dataset: Dataset, test?: HeldOut): Promise<string> {
  const stems = stemsOf(dataset.train.names);
  const lines = ["int<lower=0> N_train;", "int<lower=0> N_test;"];
  let unlisted = 0;
  for (const column of dataset.train.columns) {
    const { name } = column.summary;
    if (lines.join("").length > BLOCK_CHARACTERS && !dataset.responses.includes(name)) unlisted++;
    else lines.push(...(await declare(column, stems.get(name) ?? name, dataset, test)));
  }
  if (unlisted > 0)
    lines.push(`// ${unlisted} more columns bind in the same way, or as a matrix through the columns argument.`);
  return `data {\n${lines.map((line) => `  ${line}\n`).join("")}}`;
}
