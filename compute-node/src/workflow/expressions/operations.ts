// All that an expression can do.

type Operation = (a: number, b: number) => number;

/** An undefined number stays undefined, and does not count as false. */
const test =
  (holds: (a: number, b: number) => boolean): Operation =>
  (a, b) =>
    Number.isNaN(a) || Number.isNaN(b) ? NaN : Number(holds(a, b));

/** Each works cell by cell, and is listed by its name and its number of arguments. */
export const ELEMENTWISE = new Map<string, Operation>([
  ["+ 1", (a) => a],
  ["- 1", (a) => -a],
  ["! 1", (a) => (Number.isNaN(a) ? NaN : Number(a === 0))],
  ["+ 2", (a, b) => a + b],
  ["- 2", (a, b) => a - b],
  ["* 2", (a, b) => a * b],
  ["/ 2", (a, b) => a / b],
  ["^ 2", Math.pow],
  ["< 2", test((a, b) => a < b)],
  ["<= 2", test((a, b) => a <= b)],
  ["> 2", test((a, b) => a > b)],
  [">= 2", test((a, b) => a >= b)],
  ["== 2", test((a, b) => a === b)],
  ["!= 2", test((a, b) => a !== b)],
  ["&& 2", test((a, b) => a !== 0 && b !== 0)],
  ["|| 2", test((a, b) => a !== 0 || b !== 0)],
  ["abs 1", Math.abs],
  ["sqrt 1", Math.sqrt],
  ["square 1", (a) => a * a],
  ["exp 1", Math.exp],
  ["expm1 1", Math.expm1],
  ["log 1", Math.log],
  ["log1p 1", Math.log1p],
  ["log2 1", Math.log2],
  ["log10 1", Math.log10],
  ["logit 1", (a) => Math.log(a / (1 - a))],
  ["inv_logit 1", (a) => 1 / (1 + Math.exp(-a))],
  ["pow 2", Math.pow],
  ["min 2", Math.min],
  ["max 2", Math.max],
]);

const sum = (cells: Float64Array) => cells.reduce((total, cell) => total + cell, 0);
const mean = (cells: Float64Array) => sum(cells) / cells.length;

function sd(cells: Float64Array): number {
  const centre = mean(cells);
  return Math.sqrt(sum(cells.map((cell) => (cell - centre) ** 2)) / (cells.length - 1));
}

/** Each makes one number of a variable's cells, within a draw. */
export const REDUCTIONS = new Map<string, (cells: Float64Array) => number>([
  ["sum", sum],
  ["mean", mean],
  ["sd", sd],
  ["min", (cells) => cells.reduce((least, cell) => Math.min(least, cell))],
  ["max", (cells) => cells.reduce((most, cell) => Math.max(most, cell))],
]);

const named = [...ELEMENTWISE.keys()].flatMap((key) => /^\w+/.exec(key) ?? []);
export const FUNCTION_NAMES = [...new Set([...named, ...REDUCTIONS.keys()])];
