// The ints that a dataset implies: row counts, numbers of groups and the widths of matrices.
import type { Dataset, HeldOut } from "../../datasets/dataset.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { type Feed, stemOf } from "./feeds.ts";
import type { Levels } from "./levels.ts";

export interface Counting {
  dataset: Dataset;
  test?: HeldOut;
  feeds: Feed[];
  levels: Levels;
}

/** Never reads a label: a response counts only through its levels, which come from the training rows. */
async function largestId(feeds: Feed[], { dataset, test, levels }: Counting): Promise<number | undefined> {
  let largest: number | undefined;
  for (const name of new Set(feeds.flatMap(({ columns }) => columns))) {
    const info = dataset.train.columns.find(({ summary }) => summary.name === name);
    const coded = levels.get(name)?.length;
    if (coded === undefined && dataset.labels.has(name)) continue;
    const ids =
      coded === undefined && test?.names.includes(name) ? (await test.feature(name)).values : new Float64Array();
    const most = ids.reduce((sofar, id) => Math.max(sofar, id || 0), coded ?? info?.summary.max ?? 0);
    // A fraction is reported where it stands, as an id that is no int.
    largest = Math.max(largest ?? 0, Math.min(Math.ceil(most), 2 ** 31 - 1));
  }
  return largest;
}

/** What `J` counts when it bounds nothing. */
function groupFeeds({ feeds, dataset }: Counting): Feed[] {
  const ints = feeds.filter(
    ({ declaration, columns }) =>
      declaration.scalar === "int" && !columns.some((name) => dataset.responses.includes(name)),
  );
  const stems = Map.groupBy(ints, ({ declaration }) => stemOf(declaration.name));
  const named = stems.get("group") ?? ints.filter(({ columns }) => /^group(_id)?$/.test(columns.join()));
  return named.length > 0 || stems.size > 1 ? named : ints;
}

export async function impliedCount(
  { name, scalar, sizes }: Declaration,
  counting: Counting,
): Promise<number | undefined> {
  if (scalar !== "int" || sizes.length > 0) return undefined;
  const { feeds, levels, dataset } = counting;
  if (name === "N" || name === "N_train") return dataset.train.rows;
  const holdsIds = ({ declaration, columns }: Feed) =>
    declaration.scalar === "int" && (declaration.lower?.text === "1" || columns.every((column) => levels.has(column)));
  const bounded = feeds.filter((feed) => feed.declaration.upper?.text === name && holdsIds(feed));
  if (bounded.length > 0) return largestId(bounded, counting);
  const matrix = feeds.find(({ declaration }) => declaration.sizes[1]?.text === name);
  if (matrix) return matrix.columns.length;
  return name === "J" ? largestId(groupFeeds(counting), counting) : undefined;
}
