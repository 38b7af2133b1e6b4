// The data variables that brms writes into its programs, and that follow from the others by their names.
import { asNumbers } from "../../datasets/column.ts";
import type { Declaration } from "../syntax/declarations.ts";
import { badData } from "./checks.ts";
import type { Sources } from "./sources.ts";

/** `J_1` holds the groups that `N_1` counts, and a categorical `Y` has `ncat` levels. */
export const brmsCountOf = (stem: string): string | undefined =>
  stem === "Y" ? "ncat" : /^J_\d+$/.test(stem) ? stem.replace("J", "N") : undefined;

/** The thresholds of an ordinal model stand in for the intercept. */
export const hasThresholds = (declarations: Declaration[]): boolean =>
  declarations.some(({ name }) => name === "nthres");

/** The first effect of each grouping is an intercept, unless `columns` says otherwise. */
export const isGroupIntercept = (name: string, { feeds }: Sources): boolean =>
  feeds.has(`J_${/^Z_(\d+)_1$/.exec(name)?.[1]}`);

/** brms centres every column of `X` but the first, which must therefore be the intercept. */
async function centredWidth(suffix: string, { feeds, designs, dataset, declarations }: Sources) {
  const feed = feeds.get(`X${suffix}`);
  if (!feed || !dataset) return undefined;
  const names = designs.get(feed.key)?.design.names;
  const width = (names ?? feed.columns).length;
  if (suffix === "" && hasThresholds(declarations)) return width;
  const first = names ? undefined : asNumbers(await dataset.train.read(feed.columns[0] ?? ""));
  if (names?.[0] === "Intercept" || first?.every((value) => value === 1)) return width - 1;
  throw badData(
    feed.declaration,
    `The program declares Kc${suffix}, so the first column of X${suffix} must be the intercept.`,
    `Give it as a formula, without 0 +: columns={"X${suffix}": {"formula": "a + b"}}.`,
  );
}

async function countThresholds({ feeds, coding, dataset }: Sources): Promise<number | undefined> {
  const [column] = feeds.get("Y")?.columns ?? [];
  if (!column || !dataset) return undefined;
  const largest = asNumbers(await dataset.train.read(column))?.reduce((most, value) => Math.max(most, value || 0), 0);
  return (coding.levels[column]?.length ?? largest ?? 1) - 1;
}

export async function brmsCount(name: string, sources: Sources): Promise<number | undefined> {
  const [, kind, suffix = ""] = /^(Kc|M|NC)(_\w+)?$/.exec(name) ?? [];
  const effects = sources.declarations.filter((each) => each.name.startsWith(`Z${suffix}_`)).length;
  if (kind === "Kc") return centredWidth(suffix, sources);
  if (kind && suffix && effects > 0) return kind === "M" ? effects : (effects * (effects - 1)) / 2;
  if (name === "nthres") return countThresholds(sources);
  return name === "prior_only" ? 0 : undefined;
}
