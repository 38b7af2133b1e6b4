// Gives every variable of a program's data block its value. Nothing here reads a held-out label.
import type { Dataset } from "../../datasets/dataset.ts";
import { suggest } from "../../datasets/naming.ts";
import { splitBlocks } from "../syntax/blocks.ts";
import { type Declaration, declarationsOf } from "../syntax/declarations.ts";
import { scalar } from "../syntax/expressions.ts";
import { badData, type Checked, checkSizes, checkValues, declaredSizes, locateIn } from "./checks.ts";
import { impliedCount } from "./counts.ts";
import { badColumns, checkWidth, type Feed, findFeeds, isTestName, stemOf } from "./feeds.ts";
import { blankFor, readFeed } from "./from-columns.ts";
import { dimsOf, readGiven } from "./given.ts";
import { findSlots } from "./labels.ts";
import { findLevels, type Levels } from "./levels.ts";
import { readOverrides } from "./overrides.ts";
import type { StanValue } from "./stan-data.ts";
import type { Binding, BindRequest } from "./types.ts";

/** Bounds what a bare `N_test` in a prediction's data can make the daemon allocate. */
const MOST_PREDICTED_ROWS = 10_000_000;

function unbound(declaration: Declaration, { mode, dataset }: BindRequest): Error {
  const { name, sizes } = declaration;
  const inData = mode === "evaluate" && isTestName(name) ? "" : "Give it in data. ";
  if (!dataset || (mode !== "evaluate" && isTestName(name))) {
    return badData(
      declaration,
      `${name} is declared in the data block, but has no value.`,
      dataset ? inData.trim() : "Give it in data, or name a dataset.",
    );
  }
  const hint =
    sizes.length === 0
      ? "The dataset gives only N, N_train, N_test, J, and an int that is the upper= of text codes or of lower=1 feature ids."
      : `To rename or build a matrix, pass columns={"${stemOf(name)}": ${sizes.length > 1 ? '["a", "b"]' : '"a"'}}. ${suggest(stemOf(name), dataset.train.names, "columns")}`;
  return badData(
    declaration,
    `${name} is declared in the data block, but neither the dataset nor data has a value for it.`,
    inData + hint,
  );
}

/** Outside an evaluation the test rows are the caller's, so there are as many as the caller gave. */
function givenTestRows(declarations: Declaration[], given: Map<string, unknown>): number {
  const stated = given.get("N_test");
  const sized = declarations.find(({ name, sizes }) => given.has(name) && sizes[0]?.text === "N_test");
  return typeof stated === "number" ? stated : (dimsOf(sized && given.get(sized.name))[0] ?? 0);
}

async function bindDeclarations(
  declarations: Declaration[],
  request: BindRequest,
  mayLack: (declaration: Declaration) => boolean,
): Promise<Binding> {
  const { code, dataset, mode, columns = {} } = request;
  if (!dataset && Object.keys(columns).length > 0)
    throw badColumns("columns was given without a dataset.", "Name a dataset, or leave columns out.");
  const test = mode === "evaluate" ? request.heldOut : undefined;
  const fixed = mode === "sample" ? undefined : request.coding;
  const { given, warnings } = readOverrides(request, declarations);
  const { byVariable, stated } = dataset
    ? findFeeds(declarations, dataset, columns)
    : { byVariable: new Map<string, Feed>(), stated: new Map() };
  const feeds = [...byVariable.values()].filter(({ declaration }) => !given.has(declaration.name));
  for (const feed of feeds) checkWidth(feed);

  const fixedLevels = new Map(Object.entries(fixed?.levels ?? {}));
  const uncoded = feeds.filter((feed) => !feed.columns.every((column) => fixedLevels.has(column)));
  const levels: Levels = new Map([
    ...(dataset ? await findLevels(code, uncoded, stated, dataset, test) : []),
    ...fixedLevels,
  ]);
  const counts = new Map(Object.entries(fixed?.counts ?? {}));
  const nTest = test?.rows ?? givenTestRows(declarations, given);
  const data = new Map<string, StanValue>();
  const fed: Feed[] = [];

  async function findValue(declaration: Declaration): Promise<Checked | undefined> {
    const { name } = declaration;
    const feed = byVariable.get(name);
    const plain = (value: Checked["value"], hint: string) => ({ value, hint, locate: locateIn(name, value.dims) });
    if (given.has(name)) {
      const ownLevels = feed?.columns.length === 1 ? levels.get(feed.columns.join()) : undefined;
      return plain(
        readGiven(declaration, given.get(name), ownLevels),
        "Correct the value in data, or change the declaration.",
      );
    }
    if (feed && dataset && (feed.rows === "train" || test)) {
      fed.push(feed);
      return readFeed(feed, dataset, levels, feed.rows === "test" ? test : undefined);
    }
    const sizes = declaredSizes(declaration, data);
    if (!test && isTestName(name) && sizes.includes(0)) {
      return plain(
        { dims: sizes.map((size) => size || 0), values: new Float64Array(), isInt: declaration.scalar === "int" },
        "",
      );
    }
    if (
      mode === "predict" &&
      feed?.columns.every((column) => dataset?.labels.has(column)) &&
      nTest <= MOST_PREDICTED_ROWS
    ) {
      fed.push(feed);
      return { ...plain(blankFor(feed, nTest), ""), isSlot: () => true };
    }
    if (name === "N_test")
      return plain(scalar(nTest, true), "N_test is 0 when there are no test rows, so declare it with lower=0.");
    const count = counts.get(name) ?? (dataset && (await impliedCount(declaration, { dataset, test, feeds, levels })));
    if (count === undefined) return undefined;
    counts.set(name, count);
    return plain(scalar(count, true), "This count comes from the dataset. Change the declaration, or give it in data.");
  }

  for (const declaration of declarations) {
    const { name } = declaration;
    if ((declaration.scalar === "tuple" || declaration.scalar === "complex") && given.has(name)) {
      data.set(name, { json: given.get(name) });
      continue;
    }
    const checked = await findValue(declaration);
    if (!checked && mayLack(declaration)) continue;
    if (!checked) throw unbound(declaration, request);
    const sizeHint =
      fed.at(-1)?.declaration === declaration
        ? "A column has N_train values, or N_test for a name that ends in _test."
        : checked.hint;
    checkSizes(declaration, checked.value.dims, data, sizeHint);
    checkValues(declaration, checked, data);
    data.set(name, checked.value);
  }

  const slotsOf = (rows: Feed["rows"], groupsOf: Parameters<typeof findSlots>[2]) =>
    dataset
      ? findSlots(
          fed.filter((feed) => feed.rows === rows),
          { dataset, levels, data },
          groupsOf,
        )
      : Promise.resolve([]);
  const doubted = dataset?.train.columns.filter(
    ({ summary: { name, warning } }) => warning && levels.has(name) && !stated.has(name),
  );
  for (const { summary } of doubted ?? []) warnings.push(`${summary.name}: ${summary.warning}`);
  const testGroups = (column: string) =>
    test?.names.includes(column) ? test.feature(column).then(({ values }) => values) : undefined;
  return {
    ...{ data, declarations, nTest, warnings },
    columns: Object.fromEntries(
      fed.map(({ declaration, columns }) => [
        declaration.name,
        declaration.sizes.length > 1 ? columns : columns.join(),
      ]),
    ),
    coding: { levels: Object.fromEntries(levels), counts: Object.fromEntries(counts) },
    nTrain: dataset?.train.rows ?? 0,
    responses: dataset?.responses ?? [],
    labelSlots: await slotsOf("test", testGroups),
    trainingSlots: () => slotsOf("train", (column) => dataset?.train.head(column, Infinity)),
  };
}

const dataBlockOf = (code: string): Declaration[] => declarationsOf(splitBlocks(code).data);

/** Throws `invalid_data`, naming the variable and the place. The program is taken to be valid Stan. */
export const bind = (request: BindRequest): Promise<Binding> =>
  bindDeclarations(dataBlockOf(request.code), request, () => false);

/** For a data block that documents a dataset: what is not a single column is left to a model's own arguments. */
export async function checkInterface(code: string, dataset: Dataset): Promise<void> {
  const isColumn = ({ sizes }: Declaration) => sizes.length === 1 && /^N(_train)?$/.test(sizes[0]?.text ?? "");
  const declarations = dataBlockOf(code).filter(({ name }) => !isTestName(name));
  await bindDeclarations(declarations, { mode: "sample", code, dataset }, (declaration) => !isColumn(declaration));
}
