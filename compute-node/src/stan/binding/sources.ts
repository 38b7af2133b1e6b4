// Everything that a variable's value may come from, gathered before any variable is bound.
import type { Dataset, HeldOut } from "../../datasets/dataset.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { badColumns, checkAmount, checkWidth, type Feed, type Feeds, findFeeds } from "./feeds.ts";
import { dimsOf } from "./given.ts";
import { findLevels, type Levels } from "./levels.ts";
import { readOverrides } from "./overrides.ts";
import type { BindRequest } from "./types.ts";

export interface Sources {
  mode: BindRequest["mode"];
  dataset?: Dataset;
  test?: HeldOut;
  /** The `data` argument. */
  given: Map<string, unknown>;
  /** By variable, including those that `given` overrides. */
  feeds: Map<string, Feed>;
  levels: Levels;
  /** Starts as the run's, and gains each count that is worked out. */
  counts: Map<string, number>;
  nTest: number;
  warnings: string[];
}

/** Outside an evaluation the test rows are the caller's, so there are as many as the caller gave. */
function givenTestRows(declarations: Declaration[], given: Map<string, unknown>): number {
  const stated = given.get("N_test");
  const sized = declarations.find(({ name, sizes }) => given.has(name) && sizes[0]?.text === "N_test");
  return typeof stated === "number" ? Math.max(0, stated) : (dimsOf(sized && given.get(sized.name))[0] ?? 0);
}

function feedsOf(declarations: Declaration[], { dataset, columns = {} }: BindRequest): Feeds {
  if (dataset) return findFeeds(declarations, dataset, columns);
  if (Object.keys(columns).length === 0) return { byVariable: new Map(), stated: new Map() };
  throw badColumns("columns was given without a dataset.", "Name a dataset, or leave columns out.");
}

export const feedsInUse = ({ feeds, given }: Pick<Sources, "feeds" | "given">): Feed[] =>
  [...feeds.values()].filter(({ declaration }) => !given.has(declaration.name));

export async function gatherSources(declarations: Declaration[], request: BindRequest): Promise<Sources> {
  const { code, dataset, mode } = request;
  const test = mode === "evaluate" ? request.heldOut : undefined;
  const coding = mode === "sample" ? undefined : request.coding;
  const { given, warnings } = readOverrides(request, declarations);
  const { byVariable: feeds, stated } = feedsOf(declarations, request);
  const nTest = test?.rows ?? givenTestRows(declarations, given);
  const inUse = feedsInUse({ feeds, given });
  for (const feed of inUse) checkWidth(feed);
  if (dataset) checkAmount(inUse, dataset, nTest);

  const kept = new Map(Object.entries(coding?.levels ?? {}));
  const uncoded = inUse.filter(({ columns }) => !columns.every((column) => kept.has(column)));
  const found = dataset ? await findLevels(code, uncoded, stated, dataset, test) : new Map();
  for (const { name, warning } of dataset?.train.columns.map(({ summary }) => summary) ?? []) {
    if (warning && found.has(name) && !stated.has(name)) warnings.push(`${name}: ${warning}`);
  }
  return {
    mode,
    dataset,
    test,
    given,
    feeds,
    levels: new Map([...found, ...kept]),
    counts: new Map(Object.entries(coding?.counts ?? {})),
    nTest,
    warnings,
  };
}
