// Everything that a variable's value may come from, gathered before any variable is bound.
import type { Coding } from "../../../../src/protocol/datasets.ts";
import type { Dataset, HeldOut } from "../../datasets/dataset.ts";
import { listNames } from "../../datasets/naming.ts";
import { completeRows, selectRows } from "../../datasets/rows.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { findCounts } from "./counts.ts";
import { buildDesigns, type DesignMatrices } from "./designs.ts";
import { badColumns, checkAmount, checkWidth, type Feed, type Feeds, findFeeds } from "./feeds.ts";
import { dimsOf } from "./given.ts";
import { findLevels } from "./levels.ts";
import { addNewLevels } from "./new-levels.ts";
import { newRowsOf } from "./new-rows.ts";
import { readOverrides } from "./overrides.ts";
import { createProblems, type Problems } from "./problems.ts";
import { modelledColumns, refuseGuessedResponse, withResponses } from "./responses.ts";
import type { BindRequest } from "./types.ts";
import type { Usage } from "./usage.ts";

export interface Sources {
  mode: BindRequest["mode"];
  declarations: Declaration[];
  usage: Usage;
  dataset?: Dataset;
  /** Held-out rows, or a prediction's new rows. */
  test?: HeldOut;
  nTest: number;
  /** The `data` argument. */
  given: Map<string, unknown>;
  /** Whether a value in `given` is one that an earlier binding wrote. */
  isBound(variable: string): boolean;
  /** By variable, including those that `given` overrides. */
  feeds: Map<string, Feed>;
  /** Those that it does not. */
  inUse: Feed[];
  stated: Feeds["stated"];
  /** By stem, the data int that counts a variable's levels or ids. */
  countOf: Map<string, string>;
  /** An earlier binding's coding. */
  kept?: Coding;
  /** Starts as `kept`, and gains what is worked out. */
  coding: Coding & Required<Pick<Coding, "variables">>;
  /** By the key in `columns`. */
  designs: Map<string, DesignMatrices>;
  newLevels: Record<string, string[]>;
  problems: Problems;
  warnings: string[];
}

/** Outside an evaluation the test rows are the caller's, so there are as many as the caller gave. */
function countTestRows(declarations: Declaration[], given: Map<string, unknown>, test?: HeldOut): number {
  const stated = given.get("N_test");
  const sized = declarations.find(({ name, sizes }) => given.has(name) && sizes[0]?.text === "N_test");
  if (typeof stated === "number") return Math.max(0, stated);
  return test?.rows ?? dimsOf(sized && given.get(sized.name))[0] ?? 0;
}

function requireNoDatasetArguments({ columns = {}, dropMissing }: BindRequest): void {
  const argument = Object.keys(columns).length > 0 ? "columns" : dropMissing ? "drop_missing" : undefined;
  if (argument)
    throw badColumns(`${argument} was given without a dataset.`, `Name a dataset, or leave ${argument} out.`);
}

async function withoutMissing(dataset: Dataset, columns: string[]): Promise<Dataset> {
  const rows = await completeRows(dataset.train, columns);
  if (rows.length === dataset.train.rows) return dataset;
  if (rows.length > 0) return { ...dataset, train: selectRows(dataset.train, rows) };
  const gappy = dataset.train.columns.filter(({ summary }) => summary.n_missing > 0 && columns.includes(summary.name));
  throw badColumns(
    "drop_missing would leave no rows.",
    `Leave out of the model some of ${listNames(gappy.map(({ summary }) => summary.name))}.`,
  );
}

/** Chooses the responses, the columns of each variable, and the rows. */
async function chooseCells(request: BindRequest, { declarations, usage, given, problems }: Chosen) {
  const { mode, columns = {}, response, coding, dropMissing, alsoUses = [] } = request;
  if (!request.dataset) {
    requireNoDatasetArguments(request);
    return { feeds: new Map<string, Feed>(), inUse: [], stated: new Map<string, string[]>() };
  }
  const isHeldOut = mode === "evaluate";
  let dataset = response && !isHeldOut ? await withResponses(request.dataset, response) : request.dataset;
  const { byVariable: feeds, stated } = findFeeds(declarations, { dataset, columns, coding, problems });
  const inUse = [...feeds.values()].filter(({ declaration }) => !given.has(declaration.name));
  for (const feed of inUse) problems.attempt(feed.stem, () => checkWidth(feed));
  if (!response && !coding) refuseGuessedResponse(dataset, inUse, problems);
  if (!response && !isHeldOut) dataset = await withResponses(dataset, modelledColumns(dataset, feeds, usage));

  const used = inUse.flatMap((feed) => (feed.rows === "train" ? feed.columns : []));
  const complete = coding?.complete ?? (dropMissing ? [...new Set([...used, ...alsoUses])] : undefined);
  return { dataset: complete ? await withoutMissing(dataset, complete) : dataset, feeds, inUse, stated, complete };
}

type Chosen = Pick<Sources, "declarations" | "usage" | "given" | "problems">;

export async function gatherSources(declarations: Declaration[], usage: Usage, request: BindRequest): Promise<Sources> {
  const { mode, coding: kept, data = {}, bound = {} } = request;
  const problems = createProblems();
  const newRows = request.mode === "predict" ? await newRowsOf(request, declarations) : undefined;
  const { given, warnings } = readOverrides(request, declarations, newRows?.entries ?? []);
  const { complete, ...cells } = await chooseCells(request, { declarations, usage, given, problems });
  const { dataset, feeds, inUse } = cells;
  const test = request.mode === "evaluate" ? request.heldOut : await newRows?.rowsFor(dataset);
  const nTest = countTestRows(declarations, given, test);
  if (dataset) checkAmount(inUse, dataset, nTest);

  const countOf = findCounts(declarations, [...feeds.values()], usage, dataset?.responses ?? []);
  const variables = [...feeds].map(([name, { columns, stem, key, formula }]) => [
    name,
    { columns, firstCodes: {}, count: countOf.get(stem), design: formula && key },
  ]);
  const { levels = {}, counts = {}, designs } = kept ?? {};
  const sources: Sources = {
    ...{ mode, declarations, usage, test, nTest, given, countOf, kept, problems, warnings, ...cells },
    isBound: (name) => Object.hasOwn(bound, name) && !Object.hasOwn(data, name),
    coding: { levels, counts: { ...counts }, variables: Object.fromEntries(variables), designs, complete },
    designs: new Map(),
    newLevels: {},
  };
  await findLevels(sources);
  if (request.mode === "predict" && request.newLevels) await addNewLevels(sources);
  await buildDesigns(sources, request.evaluateFormula);
  return sources;
}
