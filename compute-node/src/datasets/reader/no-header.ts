// Tells a first row of data from a header. Years, doses and the like can name columns, so numbers alone prove nothing.
import { isFigure, isNumeric, KIND, kindOf, numberOf } from "./cells.ts";
import { DATE_KINDS } from "./kinds.ts";
import type { Cell, Row } from "./source.ts";

type Sort = "missing" | "word" | "date" | "boolean" | "number" | `shaped as ${string}`;

function sortOf(cell: Cell | undefined): Sort {
  const kind = typeof cell === "number" ? KIND.number : kindOf(cell?.trim() ?? "");
  if (kind === KIND.empty || kind === KIND.absent) return "missing";
  if (kind === KIND.text && isFigure(String(cell)))
    return `shaped as ${String(cell)
      .trim()
      .replace(/\d+([.,]\d+)?/g, "9")}`;
  return isNumeric(kind) ? "number" : DATE_KINDS.includes(kind) ? "date" : kind === KIND.boolean ? "boolean" : "word";
}

const numberIn = (cell: Cell | undefined): number =>
  typeof cell === "number" ? cell : numberOf(cell?.trim() ?? "", kindOf(cell?.trim() ?? ""), "either");

const isYear = (value: number): boolean => Number.isInteger(value) && value >= 1500 && value <= 2200;

const stepsOf = (values: number[]): number[] => values.slice(1).map((value, at) => value - (values[at] ?? 0));

/** Whether `value` could have been drawn with the others. */
function isTypical(value: number, others: number[]): boolean {
  const [least, most] = [Math.min(...others), Math.max(...others)];
  const reach = Math.max(most - least, Math.abs(most));
  const isShapedAlike = !Number.isInteger(value) || others.filter(Number.isInteger).length * 4 >= others.length;
  return value >= least - reach && value <= most + reach && isShapedAlike;
}

export function looksLikeData({ cells }: Row, below: Row[]): boolean {
  const filledAt = (at: number) => below.map((row) => row.cells[at]).filter((cell) => sortOf(cell) !== "missing");
  const holdsValues = (filled: (Cell | undefined)[]) =>
    filled.filter((cell) => sortOf(cell) !== "word").length * 2 > filled.length;
  if (cells.some((head, at) => sortOf(head) === "word" && holdsValues(filledAt(at)))) return false;
  const columns = cells.map((head, at) => ({ at, head, sort: sortOf(head), filled: filledAt(at) }));
  const words = columns.filter(({ sort }) => sort === "word");
  const recurring = words.filter(({ head, filled }) => filled.includes(head));
  const values = columns.filter(({ sort }) => sort !== "word" && sort !== "missing");
  if (values.length === 0) {
    const isRepeated = below.some((row) => row.cells.join() === cells.join());
    return words.length > 0 && recurring.length === words.length && !(isRepeated && words.length > 1);
  }
  if (values.some(({ sort, filled }) => filled.length > 0 && !filled.some((cell) => sortOf(cell) === sort)))
    return false;
  if (recurring.length > 0 || values.some(({ sort }) => sort !== "number")) return true;

  const heads = values.map(({ head }) => numberIn(head));
  const steps = stepsOf(heads);
  const isEven = (each: number[]) => each.every((step) => step === each[0]);
  // pandas numbers the columns that have no names.
  if (heads.length > 1 && words.length === 0 && heads.every((head, at) => head === at)) return false;
  const nextSteps = stepsOf(values.map(({ at }) => numberIn(below[0]?.cells[at])));
  if (steps.length > 1 && steps[0] !== 0 && isEven(steps) && !(isEven(nextSteps) && nextSteps[0])) return false;
  const isSeries = steps.every((step) => step > 0) || steps.every((step) => step < 0);
  if (isSeries && heads.every(isYear)) return values.every(({ filled }) => filled.map(numberIn).every(isYear));
  const mayName = isSeries && heads.length > 1 && values.length < columns.length;
  const typical = values.filter(({ head, filled }) =>
    isTypical(numberIn(head), filled.map(numberIn).filter(Number.isFinite)),
  );
  return !mayName || typical.length * 2 > values.length;
}
