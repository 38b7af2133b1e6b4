// The order in which a variable's value is looked for.
import { listNames, suggest } from "../../datasets/naming.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { type Numbers, scalar } from "../syntax/formulas.ts";
import { brmsCountOf, isGroupIntercept } from "./brms.ts";
import { badData, type Checked, declaredSizes, locateIn } from "./checks.ts";
import { coderOf } from "./codes.ts";
import { impliedCount, ROW_COUNTS } from "./counts.ts";
import { designOf } from "./designs.ts";
import { type Feed, isTestName, stemOf } from "./feeds.ts";
import { blankFor, NEW_LEVELS_HINT, readFeed, rowsOf } from "./from-columns.ts";
import { readGiven } from "./given.ts";
import type { Sources } from "./sources.ts";
import type { StanData } from "./stan-data.ts";

/** `feed` is set when the value stands for columns of the dataset. */
export type Found = Checked & { feed?: Feed };

const plain = ({ name }: Declaration, value: Numbers, hint = ""): Found => ({
  value,
  hint,
  locate: locateIn(name, value.dims),
});

function fromCaller(declaration: Declaration, sources: Sources): Found | undefined {
  const { given, feeds, coding, stated, dataset, isBound, countOf, mode } = sources;
  const { name } = declaration;
  if (!given.has(name)) return undefined;
  const feed = isBound(name) || feeds.get(name)?.formula ? undefined : feeds.get(name);
  const column = feed?.columns.length === 1 ? feed.columns.join() : "";
  const value = readGiven(declaration, given.get(name), {
    coder: coderOf(coding, name, column),
    isStated: stated.has(column),
    isDate: dataset?.train.columns.some(({ summary }) => summary.name === column && summary.type === "date"),
  });
  const advice = mode === "predict" && isTestName(name) && countOf.has(stemOf(name)) ? ` ${NEW_LEVELS_HINT}` : "";
  return plain(declaration, value, `Correct the value in data, or change the declaration.${advice}`);
}

async function fromColumns({ name }: Declaration, sources: Sources): Promise<Found | undefined> {
  const feed = sources.feeds.get(name);
  const rows = feed && rowsOf(feed, sources)?.rows;
  if (!feed || rows === undefined) return undefined;
  return { ...(feed.formula ? designOf(feed, rows, sources) : await readFeed(feed, rows, sources)), feed };
}

function asGroupIntercept(declaration: Declaration, sources: Sources): Found | undefined {
  const rows = sources.dataset?.train.rows;
  if (rows === undefined || !isGroupIntercept(declaration.name, sources)) return undefined;
  sources.warnings.push(
    `${declaration.name} is 1 in every row, for a group intercept. For a slope, name its column in columns.`,
  );
  return plain(declaration, { dims: [rows], values: new Float64Array(rows).fill(1), isInt: false });
}

/** Outside an evaluation a `_test` variable is empty, or in a prediction a label that nobody knows yet. */
function withoutTestRows(declaration: Declaration, sources: Sources, data: StanData): Found | undefined {
  const { mode, feeds, dataset, nTest } = sources;
  if (mode === "evaluate" || !isTestName(declaration.name)) return undefined;
  const dims = declaredSizes(declaration, data);
  if (dims.includes(0)) {
    const isInt = declaration.scalar === "int";
    return plain(declaration, { dims: dims.map((size) => size || 0), values: new Float64Array(), isInt });
  }
  const feed = feeds.get(declaration.name);
  const isLabel = !feed?.formula && feed?.columns.every((column) => dataset?.labels.has(column));
  if (mode !== "predict" || !feed || !isLabel || nTest <= 0) return undefined;
  return { ...plain(declaration, blankFor(feed, nTest)), isSlot: () => true, feed };
}

async function asCount(declaration: Declaration, sources: Sources): Promise<Found | undefined> {
  const { name, sizes } = declaration;
  const { coding, dataset, nTest } = sources;
  if (name === "N_test") {
    return plain(
      declaration,
      scalar(nTest, true),
      "N_test is 0 when there are no test rows, so declare it with lower=0.",
    );
  }
  if (!dataset || declaration.scalar !== "int" || sizes.length > 0) return undefined;
  const kept = Object.hasOwn(coding.counts, name) ? coding.counts[name] : undefined;
  const count = ROW_COUNTS.includes(name) ? dataset.train.rows : (kept ?? (await impliedCount(name, sources)));
  if (count === undefined) return undefined;
  coding.counts[name] = count;
  return plain(
    declaration,
    scalar(count, true),
    "This count comes from the dataset. Change the declaration, or give it in data.",
  );
}

/** `data` holds the variables declared before this one. */
export const findValue = async (
  declaration: Declaration,
  sources: Sources,
  data: StanData,
): Promise<Found | undefined> =>
  fromCaller(declaration, sources) ??
  (await fromColumns(declaration, sources)) ??
  withoutTestRows(declaration, sources, data) ??
  asGroupIntercept(declaration, sources) ??
  asCount(declaration, sources);

/**
 * The declaration to blame when `count` has no value: the ids or the matrix that it would be taken from, if they have
 * none, or else itself.
 */
export function causeOf(
  count: Declaration,
  { declarations, dataset, feeds, given, usage, problems }: Sources,
): Declaration {
  const dependsOn = ({ name, sizes, upper }: Declaration) =>
    [upper?.text, sizes[1]?.text, brmsCountOf(name), ...usage.useOf(name).indexed].includes(count.name) ||
    count.name === name.replace(/^X/, "Kc");
  const isCause = (each: Declaration) =>
    /^N(_train)?$/.test(each.sizes[0]?.text ?? "") &&
    dependsOn(each) &&
    (problems.has(stemOf(each.name)) || (!feeds.has(each.name) && !given.has(each.name)));
  return (dataset && declarations.find(isCause)) ?? count;
}

export function unbound(declaration: Declaration, { mode, dataset, feeds }: Sources): Error {
  const { name, sizes } = declaration;
  const refuse = (...hints: string[]) =>
    badData(
      declaration,
      `${name} is declared in the data block, but nothing gives it a value.`,
      hints.join(" ").trim(),
    );
  if (!dataset) return refuse("Give it in data, or name a dataset.");
  const columns = feeds.get(name)?.formula && feeds.get(name)?.columns;
  if (mode === "predict" && columns)
    return refuse(`Give the columns ${listNames(columns)} in data, or name a dataset.`);
  if (mode !== "evaluate" && isTestName(name)) return refuse("Give it in data.");
  const orData = isTestName(name) ? "" : "Or give it in data.";
  const sized = [...feeds.values()].find((feed) => feed.declaration.sizes[0]?.text === name);
  if (sized)
    return refuse(
      sized.rows === "test"
        ? "Name the number of test rows N_test."
        : `Name the number of rows N, or pass data={"${name}": ${dataset.train.rows}}.`,
    );
  if (sizes.length === 0) {
    return refuse(
      "A dataset gives N, N_train, N_test, J, and an int that is the upper= of codes or of lower=1 ids.",
      orData,
    );
  }
  const mapping = `columns={"VARIABLE": ${sizes.length > 1 ? '["a", "b"]' : '"COLUMN"'}}`;
  return refuse(
    suggest(stemOf(name), dataset.train.names, "columns"),
    `To rename one or build a matrix, pass ${mapping}${sizes.length > 1 ? ' or {"formula": "a * b"}' : ""}.`,
    orData,
  );
}
