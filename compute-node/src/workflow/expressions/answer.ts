// The `expressions` of `get_run`.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Expressions } from "../../../../src/protocol/answers.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { jsonBytes } from "../../../../src/protocol/limits.ts";
import { suggest } from "../../datasets/naming.ts";
import { countDraws } from "../../stan/count-draws.ts";
import type { Axes } from "../../stan/names/axes.ts";
import { labelAt } from "../../stan/names/labels.ts";
import type { LocalRun } from "../../stan/runs/run-store.ts";
import { estimate } from "../estimate.ts";
import { requireStored } from "../stored.ts";
import { readColumns, readHeader } from "./columns.ts";
import { badExpression, type Compiled, compileExpression, countCells, type StoredVariable } from "./compile.ts";

/** Limits: on the `values` that the node works through, and on the `cells` and `bytes` of the answer. */
const MOST = { values: 40_000_000, cells: 80, bytes: 10_000 };

type Source = Pick<LocalRun, "run" | "sampleFiles">;

async function createFinder({ run, sampleFiles: [first = ""] }: Source, axes: Axes, signal: AbortSignal) {
  const header = await readHeader(first, signal);
  const byVariable = Map.groupBy(header.keys(), (column) => header[column]?.split(/[.:]/, 1).join() ?? "");
  return (name: string): StoredVariable => {
    requireStored(run, name);
    const columns = byVariable.get(name);
    if (!columns) {
      const known = [...byVariable.keys()].filter((each) => !each.endsWith("__"));
      throw new FermiacError("unknown_variable", `The run has no variable ${name}.`, suggest(name, known, "variables"));
    }
    const last = header[columns.at(-1) ?? 0]?.slice(name.length) ?? "";
    if (!/^(\.\d+)*$/.test(last))
      throw badExpression(`${name} is a tuple or complex.`, "Use variables of real numbers.");
    const dimensions = last
      .split(".")
      .slice(1)
      .map((size, at) => ({
        indices: Array.from({ length: Number(size) }, (_, index) => index + 1),
        axis: axes.get(name)?.[at],
      }));
    return { dimensions, columns };
  };
}

/** The indices of each cell, the first fastest. */
const cellsOf = ({ dimensions }: Compiled): number[][] =>
  dimensions.reduce<number[][]>(
    (cells, { indices }) => indices.flatMap((index) => cells.map((cell) => [...cell, index])),
    [[]],
  );

function withNameInErrors<Result>(name: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof FermiacError)) throw error;
    throw new FermiacError(error.code, `In the expression ${JSON.stringify(name)}: ${error.message}`, error.hint);
  }
}

const tooLarge = (message: string) =>
  new FermiacError("too_large", message, "Ask for fewer cells, as in a[1:20], or call load_run in execute_python.");

export async function answerExpressions(
  source: Source,
  axes: Axes,
  texts: Record<string, string>,
  prob: number,
  signal: AbortSignal,
): Promise<Expressions> {
  const find = await createFinder(source, axes, signal);
  const nDraws = countDraws(source.run.config);
  let [nCells, nValues] = [0, 0];
  const charge = (cells: number) => {
    nValues += cells * nDraws;
    if (nValues > MOST.values) throw tooLarge(`The expressions would work on over ${MOST.values} values.`);
  };
  const compiled = Object.entries(texts).map(([name, text]) => {
    const expression = withNameInErrors(name, () => compileExpression(text, find, charge));
    nCells += countCells(expression);
    if (nCells > MOST.cells) throw tooLarge(`The expressions have over ${MOST.cells} cells.`);
    return { name, expression };
  });
  const wanted = new Set(compiled.flatMap(({ expression }) => expression.columns));
  const columns = await readColumns(source.sampleFiles, wanted, nDraws, signal);

  const answers: [string, Expressions[string]][] = [];
  for (const { name, expression } of compiled) {
    const cells = cellsOf(expression);
    const cellAxes = expression.dimensions.map(({ axis }) => axis);
    for (const [at, draws] of expression.evaluate((column) => columns.get(column) as Float64Array).entries()) {
      const indices = cells[at] ?? [];
      const key = indices.length > 0 ? `${name}[${indices}]` : name;
      const undefinedDraws = draws.filter(Number.isNaN).length;
      if (undefinedDraws > 0) {
        const message = `The expression ${JSON.stringify(key)} is not a number in ${undefinedDraws} of ${draws.length} draws.`;
        throw badExpression(message, "Look for the log or the root of a negative value, or for 0 / 0.");
      }
      answers.push([key, { label: labelAt(cellAxes, indices), ...estimate(draws, prob) }]);
    }
    await nextTurn(undefined, { signal });
  }
  if (jsonBytes(answers) > MOST.bytes) throw tooLarge("The answers would not fit in a result.");
  return Object.fromEntries(answers);
}
