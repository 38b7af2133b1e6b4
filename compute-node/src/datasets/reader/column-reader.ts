// Turns one column's cells into numbers under one plan, and notes meanwhile whether another would fit better.
import type { ColumnSummary } from "../../../../src/protocol/datasets.ts";
import { isoDate } from "../column.ts";
import type { ColumnPlan } from "../table.ts";
import { groupedKind, KIND, type Kind, kindOf, numberOf, type Scanned, tidy } from "./cells.ts";
import { dateOf } from "./dates.ts";
import { Moments } from "./moments.ts";
import type { DataRows } from "./rows.ts";
import { badTable, type Cell, clip, quote } from "./source.ts";

/** The most distinct texts in one column, well within what a Map and the daemon can hold. */
const MOST_TEXTS = 10_000_000;

export interface CellExample {
  row: number;
  line: number;
  text: string;
}

const finite = (value: number): number | null => (Number.isFinite(value) ? value : null);

/** Whether a last decimal of 0 was typed on purpose. Programs write any whole real as 17.0. */
const isPadding = (value: number, decimals: number): boolean => decimals > 1 || !Number.isInteger(value);

export class ColumnReader {
  readonly name: string;
  readonly plan: ColumnPlan;
  readonly texts: string[] = [];
  readonly textKinds: Kind[] = [];
  /** The number that each text stands for, if the plan keeps both. */
  readonly numbers: number[] = [];
  /** For each `Kind`, the number of such cells and the first of them. */
  readonly counts = new Float64Array(Object.keys(KIND).length);
  readonly first: (CellExample | undefined)[] = [];
  /** The spellings of NA that it has. */
  readonly absentTexts = new Set<string>();
  /** How many decimals its numbers were written with, and whether one had a needless 0 at its end or at its start. */
  readonly decimals = { least: Infinity, most: 0, arePadded: false, haveLeadingZero: false };
  /** Of its values, which in a text column are codes. */
  readonly moments = new Moments();
  rows = 0;
  readonly #codes = new Map<string, number>();
  readonly #missingTexts: Set<string>;
  readonly #missingNumbers: number[];
  readonly #scanned: Scanned = { value: 0.5, decimals: 0, endsInZero: false };

  constructor(name: string, plan: ColumnPlan) {
    this.name = name;
    this.plan = plan;
    this.#missingTexts = new Set(plan.missing);
    this.#missingNumbers = (plan.missing ?? [])
      .map((text) => numberOf(text, kindOf(text), "either"))
      .filter((value) => !Number.isNaN(value));
  }

  get isText(): boolean {
    return this.plan.notation === "text" || this.plan.keeps === "text";
  }

  /** Fills `out` with the values of `column` in the rows from `from` on. */
  add(rows: DataRows, from: number, column: number, out: Float64Array): void {
    const { notation, keeps } = this.plan;
    if (notation === "text" || keeps) this.#addTexts(rows, from, column, out);
    else this.#addValues(rows, from, column, out);
    this.rows += out.length;
    this.moments.add(keeps === "spelling" ? out.map((code) => this.numbers[code] ?? NaN) : out);
  }

  #noteFirst(kind: Kind, cell: Cell, at: number, line: number | undefined): void {
    this.first[kind] = { row: this.rows + at + 1, line: line ?? 0, text: clip(String(cell).trim()) };
  }

  #addValues({ batch, firsts, ends, lines }: DataRows, from: number, column: number, out: Float64Array): void {
    const { notation } = this.plan;
    const takesNumbers = notation === "point" || notation === "comma" || notation === "either";
    const grouped = takesNumbers ? groupedKind(notation) : undefined;
    const { counts, decimals } = this;
    const scanned = this.#scanned;
    const missing = this.#missingNumbers;
    for (let at = 0; at < out.length; at++) {
      const index = (firsts[from + at] as number) + column;
      let kind = index < (ends[from + at] as number) ? batch.scan(index, scanned) : KIND.empty;
      let value = NaN;
      if (kind === undefined) {
        const text = String(batch.cell(index)).trim();
        kind = this.#kindOf(text);
        value = this.#valueOf(text, kind);
        if (kind === KIND.point || kind === KIND.comma) this.#noteDecimals(text, value);
      } else if (kind !== KIND.empty) {
        value = kind === grouped ? Math.round(scanned.value * 1000) : scanned.value;
        if (missing.length > 0 && missing.includes(value)) kind = KIND.empty;
        else {
          if (scanned.decimals < decimals.least) decimals.least = scanned.decimals;
          if (scanned.decimals > decimals.most) decimals.most = scanned.decimals;
          if (scanned.endsInZero && isPadding(value, scanned.decimals)) decimals.arePadded = true;
        }
        if (!takesNumbers || kind === KIND.empty) value = NaN;
      }
      if ((counts[kind] as number)++ === 0 && kind !== KIND.empty)
        this.#noteFirst(kind, batch.cell(index), at, lines[from + at]);
      out[at] = value;
    }
  }

  /** For the numbers that were not scanned, such as the text cells of a workbook. */
  #noteDecimals(text: string, value: number): void {
    const { length } = text.match(/[.,](\d+)$/)?.[1] ?? "";
    const { decimals } = this;
    [decimals.least, decimals.most] = [Math.min(decimals.least, length), Math.max(decimals.most, length)];
    decimals.arePadded ||= length > 0 && text.endsWith("0") && isPadding(value, length);
    decimals.haveLeadingZero ||= /^0\d/.test(text);
  }

  #kindOf(text: string): Kind {
    const kind = text === "NA" ? KIND.absent : kindOf(text);
    if (kind === KIND.absent) this.absentTexts.add(text);
    return this.#missingTexts.size > 0 && this.#missingTexts.has(text) ? KIND.empty : kind;
  }

  #valueOf(text: string, kind: Kind): number {
    const { notation } = this.plan;
    if (notation === "text" || kind === KIND.empty) return NaN;
    return notation === "dmy" || notation === "mdy" ? dateOf(text, notation) : numberOf(text, kind, notation);
  }

  #addTexts({ batch, firsts, ends, lines }: DataRows, from: number, column: number, out: Float64Array): void {
    for (let at = 0; at < out.length; at++) {
      const index = (firsts[from + at] as number) + column;
      const cell = index < (ends[from + at] as number) ? String(batch.cell(index)) : "";
      const code = cell === "" ? NaN : (this.#codes.get(cell) ?? this.#newCode(cell));
      const kind = code >= 0 ? (this.textKinds[code] as Kind) : KIND.empty;
      if ((this.counts[kind] as number)++ === 0) this.#noteFirst(kind, cell, at, lines[from + at]);
      out[at] = code;
    }
  }

  #newCode(cell: string): number {
    if (this.#codes.size === MOST_TEXTS) {
      throw badTable(
        `The column ${quote(this.name)} has over ${MOST_TEXTS} different texts, the limit.`,
        "Leave it out, or use numbers.",
      );
    }
    // A copy, since a slice would keep its whole chunk of the file alive.
    const typed = Buffer.from(cell).toString();
    const tidied = tidy(typed);
    const [text, kind] = [this.plan.isVerbatim ? typed : tidied, this.#kindOf(tidied)];
    const isMissing = kind === KIND.empty || (kind === KIND.absent && this.plan.keeps !== undefined);
    let code = isMissing ? NaN : this.#codes.get(text);
    if (code === undefined) {
      code = this.texts.push(text) - 1;
      this.textKinds.push(kind);
      if (this.plan.keeps) this.numbers.push(this.#valueOf(text, kind));
      this.#codes.set(text, code);
    }
    if (isMissing || typed !== text) this.#codes.set(typed, code);
    return code;
  }

  summarize(levelsShown: number, order?: string[]): ColumnSummary {
    const [name, n_missing, { notation }] = [this.name, this.moments.missing, this.plan];
    if (this.isText) {
      const all = order ?? this.texts.toSorted();
      const levels = all.slice(0, levelsShown).map((level) => clip(level));
      return { name, type: "text", n_missing, n_levels: all.length, levels, ...(order && { ordered: true }) };
    }
    const { count, min, max, sum, squares, isWhole } = this.moments;
    if (notation === "dmy" || notation === "mdy")
      return { name, type: "date", n_missing, ...(count > 0 && { earliest: isoDate(min), latest: isoDate(max) }) };
    const infinite = this.rows - n_missing - count;
    return {
      name,
      type: notation === "boolean" ? "boolean" : isWhole && count > 0 ? "integer" : "real",
      min: finite(min),
      max: finite(max),
      mean: finite(sum / count),
      sd: count > 1 ? finite(Math.sqrt(squares / (count - 1))) : null,
      n_missing,
      ...(infinite > 0 && { n_infinite: infinite }),
    };
  }
}
