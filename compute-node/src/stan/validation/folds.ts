// Splits a dataset's rows into folds. They depend on the data and on `validation` alone.

import { createHash, hash } from "node:crypto";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { MOST_FOLDS, type Scheme, type ValidationArgument } from "../../../../src/protocol/validation.ts";
import { asCodes, asNumbers } from "../../datasets/column.ts";
import type { Dataset } from "../../datasets/dataset.ts";
import { suggest } from "../../datasets/naming.ts";
import { rowNumber } from "../../datasets/rows.ts";
import type { Codes, Column } from "../../datasets/table.ts";
import { allRows, range } from "../numbers.ts";

const DEFAULT_FOLDS = 10;
const DEFAULT_FORECAST_FOLDS = 3;
const MOST_GROUPS_ALONE = 20;

export interface Folds {
  scheme: Scheme;
  count: number;
  /** For each row, the fold that holds it out, from 1, or 0 if none does. */
  foldOf: Int32Array;
  /** For each row, its group or time point, or else the row itself. Standard errors are over these. */
  unitOf: Int32Array;
}

type Data = Pick<Dataset, "train" | "responses">;

const invalid = (message: string, hint: string) => new FermiacError("invalid_validation", message, hint);

/** The numbers below `length`, in an order that never changes: runs are ranked together only if their folds agree. */
function shuffled(length: number): number[] {
  const keys = createHash("shake256", { outputLength: 4 * length })
    .update("folds")
    .digest();
  return range(0, length).sort((a, b) => keys.readUInt32LE(4 * a) - keys.readUInt32LE(4 * b));
}

/** Deals the items out to the folds in turn. */
function deal(order: number[], count: number): Int32Array {
  const foldOf = new Int32Array(order.length);
  for (const [place, item] of order.entries()) foldOf[item] = (place % count) + 1;
  return foldOf;
}

/** Refuses a missing column or cell. */
async function readSplitColumn({ train }: Pick<Dataset, "train">, name: string): Promise<Column> {
  if (!train.names.includes(name))
    throw invalid(`validation names ${name}, which is not a column.`, suggest(name, train.names, "columns"));
  const column = await train.read(name);
  const gap = (asNumbers(column) ?? column.values).findIndex(Number.isNaN);
  if (gap < 0) return column;
  throw invalid(`${name} has no value in row ${rowNumber(train, gap)}.`, "Fill it in, or pass drop_missing: true.");
}

/** Numbers the values that occur, from 0, in their order. */
function ranksOf(values: Float64Array): { ranks: Int32Array; count: number } {
  const distinct = new Map([...Float64Array.from(new Set(values)).sort()].map((value, rank) => [value, rank]));
  return { ranks: Int32Array.from(values, (value) => distinct.get(value) as number), count: distinct.size };
}

async function randomFolds({ train, responses }: Data, folds?: number): Promise<Folds> {
  const count = folds ?? Math.max(2, Math.min(DEFAULT_FOLDS, train.rows));
  if (count > train.rows)
    throw invalid(`${count} folds need at least ${count} rows, and there are ${train.rows}.`, "Ask for fewer folds.");
  const response = responses[0] === undefined ? undefined : await train.read(responses[0]);
  const strata = response?.values.every(Number.isInteger) ? response.values : undefined;
  const order = shuffled(train.rows);
  if (strata) order.sort((a, b) => (strata[a] as number) - (strata[b] as number));
  return { scheme: "random", count, foldOf: deal(order, count), unitOf: allRows(train.rows) };
}

function groupFolds(column: Column, folds?: number): Folds {
  const { ranks, count: groups } = ranksOf(asCodes(column).codes);
  const count = folds ?? Math.max(2, groups > MOST_GROUPS_ALONE ? DEFAULT_FOLDS : groups);
  if (count > groups) {
    const message = `${count} folds need at least ${count} groups, and ${column.name} has ${groups}.`;
    throw invalid(message, groups > 1 ? "Leave out folds, or ask for fewer." : "Name a column with several values.");
  }
  const sizes = new Int32Array(groups);
  for (const group of ranks) sizes[group] = (sizes[group] as number) + 1;
  const largestFirst = shuffled(groups).sort((a, b) => (sizes[b] as number) - (sizes[a] as number));
  const foldOfGroup = deal(count === groups ? range(0, groups) : largestFirst, count);
  return { scheme: "group", count, foldOf: ranks.map((group) => foldOfGroup[group] as number), unitOf: ranks };
}

/** Texts such as 2024-Q1, which begin with a year and are all written alike, sort into time order. */
const sortAsTimes = ({ texts }: Codes): boolean =>
  /^\d{4}/.test(texts[0] ?? "") && new Set(texts.map((text) => text.replace(/\d/g, "0"))).size === 1;

function timesOf(column: Column): Float64Array {
  const numbers = asNumbers(column);
  if (numbers) return numbers;
  const codes = asCodes(column);
  if (column.order || sortAsTimes(codes)) return codes.codes;
  throw invalid(
    `${column.name} holds text, such as ${JSON.stringify(codes.texts[0]?.slice(0, 40))}, whose order in time is not known.`,
    "Name a column of dates or numbers.",
  );
}

function forecastFolds(column: Column, horizon = 1, folds?: number): Folds {
  const { ranks, count: points } = ranksOf(timesOf(column));
  const usual = horizon === 1 ? DEFAULT_FOLDS : DEFAULT_FORECAST_FOLDS;
  const count = folds ?? Math.max(1, Math.min(usual, Math.floor(points / 2 / horizon)));
  const first = points - count * horizon;
  if (first < 1) {
    const message = `${count} folds of ${horizon} time points leave none to train on: ${column.name} has ${points}.`;
    throw invalid(message, "Ask for fewer folds, or a shorter horizon.");
  }
  const foldOf = ranks.map((point) => (point < first ? 0 : 1 + Math.floor((point - first) / horizon)));
  return { scheme: "time", count, foldOf, unitOf: ranks };
}

function foldsFromColumn(column: Column): Folds {
  const { codes, texts } = asCodes(column);
  const numbers = asNumbers(column);
  const isKept = (row: number) => (numbers ? numbers[row] === 0 : texts[codes[row] as number] === "0");
  const { ranks, count: values } = ranksOf(codes.map((code, row) => (isKept(row) ? -1 : code)));
  const hasKept = codes.some((_, row) => isKept(row));
  const count = values - Number(hasKept);
  if (values < 2 || count > MOST_FOLDS) {
    const hint = `Give each row its fold's number, from 1 to at most ${MOST_FOLDS}, or 0 to keep it for training.`;
    throw invalid(`${column.name} has ${values === 1 ? "only one value" : `${values} different values`}.`, hint);
  }
  return {
    scheme: "fold_col",
    count,
    foldOf: ranks.map((rank) => rank + Number(!hasKept)),
    unitOf: allRows(codes.length),
  };
}

/** Throws `invalid_validation`. */
export async function makeFolds(data: Data, { folds, group, time, horizon, fold_col }: ValidationArgument) {
  if (group !== undefined) return groupFolds(await readSplitColumn(data, group), folds);
  if (time !== undefined) return forecastFolds(await readSplitColumn(data, time), horizon, folds);
  if (fold_col !== undefined) return foldsFromColumn(await readSplitColumn(data, fold_col));
  return randomFolds(data, folds);
}

/** A forecast trains on what comes before its block, and any other fold on all other rows. Both keep the file's order. */
export function rowsOfFold(
  { scheme, foldOf }: Pick<Folds, "scheme" | "foldOf">,
  fold: number,
): { train: Int32Array; test: Int32Array } {
  const rows = allRows(foldOf.length);
  const trains = (own: number) => (scheme === "time" ? own < fold : own !== fold);
  return {
    train: rows.filter((row) => trains(foldOf[row] as number)),
    test: rows.filter((row) => foldOf[row] === fold),
  };
}

/**
 * A hash that two runs share exactly when they predict the same values from the same rows, whatever other columns they
 * have.
 */
export async function foldsDigest({ train, responses }: Data, { scheme, foldOf, unitOf }: Folds): Promise<string> {
  const parts: (string | NodeJS.ArrayBufferView)[] = [scheme, foldOf, unitOf];
  for (const name of responses.toSorted()) {
    const { values, texts = [] } = await train.read(name);
    parts.push(values, JSON.stringify(texts));
  }
  return hash("sha256", parts.map((part) => hash("sha256", part)).join()).slice(0, 12);
}
