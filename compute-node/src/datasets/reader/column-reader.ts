import type { ColumnSummary } from "../../../../src/protocol/datasets.ts";
import type { Notation } from "../table.ts";
import { KIND, type Kind, kindOf, numberOf, scanPlain, tidy } from "./cells.ts";
import { badTable, type Cell, clip, quote } from "./source.ts";

/** Well within what a Map and the daemon can hold. */
const MOST_TEXTS = 10_000_000;

export interface Sighting {
  row: number;
  line: number;
  text: string;
}

const scanned = new Float64Array(1);

const finite = (value: number): number | null => (Number.isFinite(value) ? value : null);

/** Turns one column's cells into numbers under one notation, and notes meanwhile whether another would fit better. */
export class ColumnReader {
  readonly name: string;
  readonly notation: Notation;
  readonly texts: string[] = [];
  /** Each by kind. */
  readonly counts = new Float64Array(Object.keys(KIND).length);
  readonly first: (Sighting | undefined)[] = [];
  rows = 0;
  sum = 0;
  readonly #codes = new Map<string, number>();
  readonly #textKinds: Kind[] = [];
  readonly #moments = { count: 0, mean: 0, squares: 0, min: Infinity, max: -Infinity };
  #missing = 0;
  #isWhole = true;

  constructor(name: string, notation: Notation) {
    this.name = name;
    this.notation = notation;
  }

  add(cell: Cell, line: number): number {
    this.rows++;
    const value = this.notation === "text" ? this.#code(String(cell), line) : this.#number(cell, line, this.notation);
    if (Number.isNaN(value)) this.#missing++;
    else if (this.notation !== "text") this.#measure(value);
    return value;
  }

  #note(kind: Kind, cell: Cell, line: number): void {
    const seen = this.counts[kind] ?? 0;
    this.counts[kind] = seen + 1;
    if (seen === 0) this.first[kind] = { row: this.rows, line, text: clip(String(cell).trim()) };
  }

  #number(cell: Cell, line: number, notation: Exclude<Notation, "text">): number {
    const plain = typeof cell === "number" ? KIND.number : scanPlain(cell, scanned);
    if (plain === KIND.number ? notation !== "boolean" : plain && notation === "point") {
      this.#note(plain ?? KIND.number, cell, line);
      return typeof cell === "number" ? cell : (scanned[0] ?? NaN);
    }
    const text = String(cell).trim();
    const kind = scanPlain(text, scanned) ?? kindOf(text);
    this.#note(kind, text, line);
    return numberOf(text, kind, notation);
  }

  #code(cell: string, line: number): number {
    const code = this.#codes.get(cell) ?? this.#newCode(tidy(cell));
    this.#note(this.#textKinds[code] ?? KIND.empty, cell, line);
    return code;
  }

  #newCode(text: string): number {
    if (text === "") return NaN;
    const known = this.#codes.get(text);
    if (known !== undefined) return known;
    if (this.texts.length === MOST_TEXTS) {
      throw badTable(
        `The column ${quote(this.name)} has over ${MOST_TEXTS} different texts, the limit.`,
        "Leave it out, or use numbers.",
      );
    }
    // A copy, since a slice would keep its whole chunk of the file alive.
    const copy = Buffer.from(text).toString();
    this.#codes.set(copy, this.texts.length);
    this.#textKinds.push(kindOf(copy));
    return this.texts.push(copy) - 1;
  }

  #measure(value: number): void {
    if (!Number.isInteger(value)) this.#isWhole = false;
    if (!Number.isFinite(value)) return;
    const moments = this.#moments;
    const step = value - moments.mean;
    moments.mean += step / ++moments.count;
    moments.squares += step * (value - moments.mean);
    if (value < moments.min) moments.min = value;
    if (value > moments.max) moments.max = value;
    this.sum += value;
  }

  summarize(levelsShown: number): ColumnSummary {
    const [name, n_missing] = [this.name, this.#missing];
    if (this.notation === "text") {
      const levels = this.texts
        .toSorted()
        .slice(0, levelsShown)
        .map((level) => clip(level));
      return { name, type: "text", n_missing, n_levels: this.texts.length, levels };
    }
    const { count, min, max, squares } = this.#moments;
    const infinite = this.rows - n_missing - count;
    return {
      name,
      type: this.notation === "boolean" ? "boolean" : this.#isWhole && count > 0 ? "integer" : "real",
      min: finite(min),
      max: finite(max),
      mean: finite(this.sum / count),
      sd: count > 1 ? finite(Math.sqrt(squares / (count - 1))) : null,
      n_missing,
      ...(infinite > 0 && { n_infinite: infinite }),
    };
  }
}
