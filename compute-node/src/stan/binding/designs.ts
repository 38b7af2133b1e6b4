// Design matrices. What a formula learns comes from the training rows alone, and is replayed on all other rows.
import type { Design } from "../../../../src/protocol/datasets.ts";
import { FermiacError } from "../../../../src/protocol/errors.ts";
import { listNames, suggest } from "../../datasets/naming.ts";
import { reasonFor } from "../../datasets/profile.ts";
import { quote } from "../../datasets/reader/source.ts";
import { hasThresholds } from "./brms.ts";
import { badData, type Checked } from "./checks.ts";
import { levelsIn } from "./codes.ts";
import type { Feed } from "./feeds.ts";
import type { FormulaText } from "./formula-text.ts";
import type { EvaluateFormula, FormulaCall } from "./formula-worker.ts";
import { placeOf, readColumn, requireValues, rowsOf } from "./from-columns.ts";
import { refuseUnfitText } from "./level-checks.ts";
import { hasNamedResponses } from "./responses.ts";
import type { Sources } from "./sources.ts";

const MOST_LEVELS = 1000;

type FormulaFeed = Feed & { formula: FormulaText };

export interface DesignMatrices {
  design: Design;
  /** Row by row. */
  train?: Float64Array;
  test?: Float64Array;
}

function refuseLabels({ declaration, key, columns }: Feed, { dataset, mode, warnings, inUse }: Sources): void {
  // The last column is only a guess at the response, and a program that does not hold it shows the guess to be wrong.
  const isResponseBound = inUse.some(
    (feed) => !feed.formula && feed.columns.some((name) => dataset?.responses.includes(name)),
  );
  if (dataset && mode !== "evaluate" && !hasNamedResponses(dataset) && !isResponseBound) return;
  for (const name of columns) {
    const label = dataset?.labels.get(name);
    if (!label) continue;
    const what = label.kind === "response" ? "the response" : `a sealed column (${reasonFor(label)})`;
    const message = `The formula for ${key} names ${quote(name)}, which is ${what}.`;
    if (label.kind === "response")
      throw badData(
        declaration,
        message,
        "A formula lists only predictors: leave out the response, and any ~ before them.",
      );
    const hint =
      "Give it a data variable of its own or, if it is known before the response is, list it under feature_cols in dataset.md.";
    if (mode === "evaluate") throw badData(declaration, message, hint);
    warnings.push(`${message} A score would refuse it.`);
  }
}

/** The levels of each categorical column in the formula, from the training rows. The first is the reference. */
async function learnLevels(feed: Feed, sources: Sources): Promise<Design["levels"]> {
  const entries: [string, string[]][] = [];
  for (const name of feed.columns) {
    const column = await readColumn({ ...feed, rows: "train" }, name, sources);
    const stated = sources.stated.get(name);
    if (!stated && !column.texts) continue;
    if (!stated) refuseUnfitText({ feeds: [feed], column }, true, sources);
    const levels = stated ?? [...levelsIn(column).keys()];
    if (levels.length > MOST_LEVELS) {
      const message = `The formula for ${feed.key} uses ${quote(name)}, which has ${levels.length} levels; the limit is ${MOST_LEVELS}.`;
      throw badData(feed.declaration, message, "Bind it as an int array, and index a vector of effects by it.");
    }
    entries.push([name, levels]);
  }
  return Object.fromEntries(entries);
}

async function cellsFor(feed: FormulaFeed, levelsByColumn: Design["levels"], sources: Sources) {
  const cells: FormulaCall["columns"] = new Map();
  for (const [written, name] of feed.formula.columns) {
    const levels = Object.hasOwn(levelsByColumn, name) ? levelsByColumn[name] : undefined;
    const locate = (row: number) =>
      `In the formula for ${feed.key}, column ${quote(name)}, ${placeOf(feed, row, sources)},`;
    const column = await readColumn(feed, name, sources);
    const values = requireValues({ feed, column, coder: levels && { levels, first: 0 }, locate }, sources);
    cells.set(written, { values, levels });
  }
  return cells;
}

async function evaluateOn(
  feed: FormulaFeed,
  state: Partial<Design> & Pick<Design, "levels">,
  sources: Sources,
  evaluate: EvaluateFormula,
) {
  const { declaration, key, formula } = feed;
  const rows = rowsOf(feed, sources)?.rows ?? 0;
  const columns = await cellsFor(feed, state.levels, sources);
  const { factors, transforms } = state;
  const answer = await evaluate({ formula: formula.quoted, rows, columns, factors, transforms }).catch((error) => {
    if (!(error instanceof FermiacError) || error.code !== "invalid_data") throw error;
    throw badData(declaration, `The formula for ${key} ${error.message}`, error.hint);
  });
  if ("names" in answer) return answer;
  const [first, ...others] = answer.unknown.map((name) => {
    const hint = suggest(name, sources.dataset?.train.names ?? [], "columns");
    return badData(declaration, `The formula for ${key} names ${quote(name)}, which is not a column.`, hint);
  });
  sources.problems.add(feed.stem, first);
  for (const error of others) sources.problems.add(error.message, error);
  throw first;
}

/**
 * The design's columns that the variable gets. The intercept is dropped for a vector, and for an ordinal model, whose
 * thresholds replace it.
 */
function keptNames({ declaration, key, stem }: Feed, names: string[], { declarations }: Sources): string[] {
  const isVector = declaration.sizes.length === 1;
  const drops = (isVector && names.length > 1) || (stem === "X" && hasThresholds(declarations));
  const kept = names.filter((name) => !drops || name !== "Intercept");
  if (!isVector || kept.length === 1) return kept;
  const message = `${declaration.name} has one dimension, but the formula for ${key} gives the columns ${listNames(kept)}.`;
  throw badData(declaration, message, "Declare a matrix, or give a formula of one column.");
}

function pickColumns({ names, values }: { names: string[]; values: Float64Array }, wanted: string[]): Float64Array {
  if (names.join() === wanted.join()) return values;
  const places = wanted.map((name) => names.indexOf(name));
  if (places.includes(-1)) throw new Error("A formula did not give the columns that it gave before.");
  const picked = new Float64Array((values.length / names.length) * places.length);
  return picked.map(
    (_, at) => values[Math.floor(at / places.length) * names.length + (places[at % places.length] ?? 0)] ?? NaN,
  );
}

async function buildDesign(feeds: [FormulaFeed, ...FormulaFeed[]], sources: Sources, evaluate: EvaluateFormula) {
  const [feed] = feeds;
  refuseLabels(feed, sources);
  const kept = sources.kept?.designs?.[feed.key];
  const levels = kept?.levels ?? (await learnLevels(feed, sources));
  const trained = await evaluateOn({ ...feed, rows: "train" }, { ...kept, levels }, sources, evaluate);
  const names = kept?.names ?? keptNames(feed, trained.names, sources);
  const { factors, transforms } = trained;
  const design = { formula: feed.formula.text, names, levels, factors, transforms };
  const tested = sources.test && feeds.find(({ rows }) => rows === "test");
  const test = tested && pickColumns(await evaluateOn(tested, design, sources, evaluate), names);
  sources.designs.set(feed.key, { design, train: pickColumns(trained, names), test });
  sources.coding.designs = { ...sources.coding.designs, [feed.key]: design };
}

export async function buildDesigns(sources: Sources, evaluate: EvaluateFormula | undefined): Promise<void> {
  const feeds = sources.inUse.filter((feed): feed is FormulaFeed => feed.formula !== undefined);
  for (const [first, ...others] of Map.groupBy(feeds, ({ key }) => key).values()) {
    if (!first) continue;
    if (!evaluate) throw new Error("A formula was bound with nothing to evaluate it.");
    await buildDesign([first, ...others], sources, evaluate).catch((error) => sources.problems.add(first.stem, error));
  }
}

export function designOf(feed: Feed, rows: number, sources: Sources): Checked {
  const { declaration, key } = feed;
  const { design, ...matrices } = sources.designs.get(key) as DesignMatrices;
  const [values, width] = [matrices[feed.rows] as Float64Array, design.names.length];
  const locate = (at: number) =>
    `${declaration.name} (design column ${quote(design.names[at % width] ?? "")}, ${placeOf(feed, Math.floor(at / width), sources)})`;
  const wrong = values.findIndex((value) => !Number.isFinite(value));
  if (wrong >= 0) {
    const hint =
      "Look for the log of a value that is not positive, a division by 0, or the scale of a constant column.";
    throw badData(declaration, `${locate(wrong)} is not a finite number.`, hint);
  }
  const value = {
    dims: declaration.sizes.length === 2 ? [rows, width] : [rows],
    values,
    isInt: declaration.scalar === "int",
  };
  const isHeldOut = feed.rows === "test" && sources.mode === "evaluate";
  return { value, locate, isHeldOut, hint: "Change the declaration or the formula." };
}
