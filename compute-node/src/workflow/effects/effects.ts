import { join } from "node:path";
import { z } from "zod";
import { DEFAULT_PROB, type EffectsArgs, MOST_EFFECT_ROWS } from "../../../../src/protocol/answers.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { listNames, suggest } from "../../datasets/naming.ts";
import { quote } from "../../datasets/reader/source.ts";
import type { Job } from "../../service.ts";
import { requestLike } from "../../stan/binding/requests.ts";
import { numbersIn, type StanData } from "../../stan/binding/stan-data.ts";
import type { Binding } from "../../stan/binding/types.ts";
import { findAxes, outputsOf } from "../../stan/names/axes.ts";
import type { StanServices } from "../../stan/stan-services.ts";
import type { StatisticsWorkers } from "../../stan/statistics/workers.ts";
import { type Declaration, declarationsIn } from "../../stan/syntax/declarations.ts";
import { evaluateScalar } from "../../stan/syntax/formulas.ts";
import { parse } from "../../stan/syntax/parse.ts";
import type { Tree } from "../../stan/syntax/tree.ts";
import { callsAny, findAll, functionsReachedFrom } from "../../stan/syntax/walk.ts";
import { publishPlot } from "../checks/plots.ts";
import { averageOverRows, isRandom, mixesRows } from "./averages.ts";
import { isForTestRows, openScenarios, type Predictor } from "./scenarios.ts";
import { sliceFor, sourcesOf } from "./slice.ts";
import { tabulate } from "./tables.ts";
import { groupsBy, valuesFor } from "./values.ts";

const PER_ROW = "Generate a value for each row, as in: generated quantities { vector[N] mu = alpha + beta * x; }";
const refuse = (message: string, hint: string) => new FermiacError("invalid_arguments", message, hint);

function findOutput(tree: Tree, variable: string): Declaration {
  const outputs = outputsOf(tree).filter((each) => each.variable.block !== "parameters");
  const output = outputs.find(({ name }) => name === variable);
  if (output) return output;
  const hint = `${suggest(
    variable,
    outputs.map(({ name }) => name),
    "quantities",
  )} ${PER_ROW}`;
  throw new FermiacError("unknown_variable", `The run has no generated quantity ${variable}.`, hint);
}

/** The output's index that runs over the rows, and the size of its other one. */
function shapeOf({ name, sizes, scalar }: Declaration, { data, declarations }: Binding, over: Predictor) {
  const nRows = over.column.values.length;
  const lengths = sizes.map((size) => evaluateScalar(size, numbersIn(data)));
  const rowSize = declarations.find((each) => over.variables.includes(each.name))?.sizes[0]?.text;
  const rowAxis = [
    sizes.findIndex(({ text }) => text === rowSize),
    lengths.indexOf(nRows),
    lengths.findIndex(Number.isNaN),
  ].find((at) => at >= 0);
  if (rowAxis === undefined || sizes.length > 2 || scalar === "tuple" || scalar === "complex")
    throw refuse(`${name} does not have a number, or a list of numbers, for each of the ${nRows} rows.`, PER_ROW);
  return { nRows, rowAxis, width: lengths[1 - rowAxis] || 1 };
}

/** The variables of `over` that the output reads. */
function changedInputs(slice: Tree, { name }: Declaration, { column, variables }: Predictor, base: Binding): string[] {
  if (base.responses.includes(column.name))
    throw refuse(`over is ${quote(column.name)}, which is the response.`, "Name a predictor.");
  const read = declarationsIn(slice, "data").map((each) => each.name);
  const changed = variables.filter((variable) => read.includes(variable));
  if (changed.length > 0) return changed;
  const columns = [...new Set(read.flatMap((variable) => base.columns[variable] ?? []))];
  const hint = `It is computed from ${listNames(columns.length > 0 ? columns : read) || "no data"}.`;
  throw refuse(`${name} does not depend on ${quote(column.name)}.`, hint);
}

/**
 * Whether a changed variable feeds a Cholesky factor, as in a latent Gaussian process. Such a model's parameters mean
 * nothing at other inputs, and the test that changes half of the rows can miss that, since early rows ignore later
 * ones.
 */
function feedsCholeskyFactor(slice: Tree, changed: string[]): boolean {
  const calls = findAll(Object.values(slice.blocks), "call").filter(
    (call) =>
      call.name === "cholesky_decompose" ||
      callsAny(call.definitions && functionsReachedFrom(call), /^cholesky_decompose$/),
  );
  return sourcesOf(slice, calls)
    .variables.values()
    .some((each) => each?.block === "data" && changed.includes(each.name));
}

export async function effects(stan: StanServices, workers: StatisticsWorkers, job: Job, args: EffectsArgs) {
  const { run, variable, prob = DEFAULT_PROB } = args;
  const { user, signal } = job;
  workers.warm(user);
  const local = await stan.runs.open(user, run, signal);
  const tree = parse(await local.readCode());
  const output = findOutput(tree, variable);
  const slice = sliceFor(tree, output.variable);
  if (isRandom(slice.blocks["transformed data"]))
    throw refuse(`${variable} is computed from random transformed data.`, "Give those numbers in data.");
  const request = await requestLike(stan, job, local, { tree });
  const changesTests = isForTestRows(output);
  const readsTests = declarationsIn(slice, "data").some(({ name }) => name === "N_test");
  const { base, find } = await openScenarios(request, { readsTests, changesTests });

  const over = await find("over", args.over);
  const changed = changedInputs(slice, output, over, base);
  const { nRows, rowAxis, width } = shapeOf(output, base, over);
  if (!changesTests && feedsCholeskyFactor(slice, changed)) throw mixesRows(output);
  const by = args.by === undefined ? undefined : await find("by", args.by);
  const groups = by ? groupsBy(by) : [{ rows: [...over.column.values.keys()] }];
  if (by && (by.column.values.length !== nRows || groups.length === 0))
    throw refuse(
      `by is ${quote(by.column.name)}, which has no values for these ${nRows} rows.`,
      "Name another column.",
    );
  const { name } = over.column;
  const orders = [base.coding.levels, ...Object.values(base.coding.designs ?? {}).map(({ levels }) => levels)];
  const values = valuesFor(over, args.values, orders.find((levels) => Object.hasOwn(levels, name))?.[name]);
  const count = values.length * groups.length * width;
  if (count > MOST_EFFECT_ROWS) {
    const message = `${values.length} values in ${groups.length * width} series make ${count} rows; the limit is ${MOST_EFFECT_ROWS}.`;
    throw new FermiacError("too_large", message, "Give fewer values, or a by with fewer levels.");
  }

  const scenarios: StanData[] = [];
  for (const value of values)
    scenarios.push(new Map([...(await over.setTo(value))].filter(([each]) => changed.includes(each))));
  const plan = { local, slice, output, rowAxis, nRows, base: base.data, scenarios };
  const means = await averageOverRows(stan, job, { ...plan, groups: groups.map(({ rows }) => rows) });
  const axes = findAxes(tree, { version: run.version, ...request, coding: base.coding }).get(variable);
  const cells = output.sizes.length > 1 ? { axis: axes?.[1 - rowAxis] } : undefined;
  const tables = tabulate(means, { variable, values, groups, cells, prob });

  await using scratch = await stan.node.folders.scratch();
  const plotFile = join(scratch.path, "plot.png");
  const titles = { variable, over: name, by: by?.column.name, prob };
  const drawing = { name: "effects.plot.draw", args: { ...titles, rows: tables.rows, is_factor: over.isFactor } };
  await workers.call({ user, signal, files: [], ...drawing, saveAs: { plot: plotFile } }, z.null());

  const n_rows = groups.reduce((sum, { rows }) => sum + rows.length, 0);
  const sentences = [
    run.statistics.converged === false && "The run did not converge, so these effects are unreliable.",
    `Each row is ${variable} averaged over the training rows${by ? " of its group" : ""}, with ${name} set to the value.`,
    values.length > 1 && "A contrast is value minus versus.",
    n_rows < nRows && `${nRows - n_rows} rows have no ${by?.column.name}, and are left out.`,
    isRandom(Object.values(slice.blocks)) &&
      `${variable} is random, so its intervals include the noise of new observations. For the expected value alone, use a quantity with no _rng.`,
  ];
  const message = sentences.filter(Boolean).join(" ");
  return {
    run_id: run.run_id,
    ...titles,
    n_rows,
    message,
    ...tables,
    ...(await publishPlot(stan.node, job, run.run_id, plotFile, variable)),
  };
}
