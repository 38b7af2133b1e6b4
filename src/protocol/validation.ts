// Cross-validation: how a caller asks for it, and what a run records of it.
import { z } from "zod";

export const MOST_FOLDS = 100;

export const validationArgumentSchema = z
  .strictObject({
    folds: z.int().min(1).max(MOST_FOLDS).optional(),
    group: z.string().optional(),
    time: z.string().optional(),
    horizon: z.int().min(1).max(1e6).optional(),
    fold_col: z.string().optional(),
  })
  .superRefine(({ folds, group, time, horizon, fold_col }, context) => {
    const refuse = (message: string) => context.addIssue({ code: "custom", message });
    if ([group, time, fold_col].filter((column) => column !== undefined).length > 1)
      refuse("give only one of group, time and fold_col");
    if (horizon !== undefined && time === undefined) refuse("horizon needs time, the column of dates or times");
    if (folds !== undefined && fold_col !== undefined) refuse("fold_col gives the folds, so leave out folds");
    if (folds === 1 && time === undefined) refuse("folds must be at least 2, except with time");
  });
export type ValidationArgument = z.infer<typeof validationArgumentSchema>;

const schemeSchema = z.enum(["random", "group", "time", "fold_col"]);
export type Scheme = z.infer<typeof schemeSchema>;

const foldSchema = z.object({
  n_test: z.number(),
  /** Null when the fold failed. */
  nlpd: z.number().nullable(),
  /** Null for a method other than NUTS. */
  converged: z.boolean().nullable(),
  /** Why it failed or did not converge. */
  problem: z.string().optional(),
});
export type FoldSummary = z.infer<typeof foldSchema>;

export const validationSchema = z.object({
  scheme: schemeSchema,
  /** Of the groups, times or folds. */
  column: z.string().optional(),
  horizon: z.number().optional(),
  n_folds: z.number(),
  /** The rows, groups or time points that were held out. `nlpd_se` is over these. */
  n_units: z.number(),
  /** Runs are ranked together only if this agrees. */
  folds_id: z.string(),
  /** For random folds of rows that are in time order. */
  time_column: z.string().optional(),
  folds: z.array(foldSchema),
});
export type Validation = z.infer<typeof validationSchema>;

export const UNITS: Record<Scheme, string> = { random: "rows", group: "groups", time: "time points", fold_col: "rows" };

export function describeValidation({ scheme, column, horizon, n_folds }: Validation): string {
  const folds = `${n_folds} ${scheme === "random" ? "random " : ""}${n_folds === 1 ? "fold" : "folds"}`;
  const how = {
    random: "",
    group: ` by ${column}`,
    time: ` of ${horizon} ahead in ${column}`,
    fold_col: ` from ${column}`,
  };
  return folds + how[scheme];
}

/** Names the folds that keep a run from being ranked, if there are any. */
export function foldTrouble({ folds }: Validation): string | undefined {
  const named = (numbers: number[], what: string) =>
    numbers.length > 0 ? [`${numbers.length > 1 ? "Folds" : "Fold"} ${numbers.join(", ")} ${what}.`] : [];
  const numbersOf = (test: (fold: FoldSummary) => boolean) => folds.flatMap((fold, at) => (test(fold) ? at + 1 : []));
  const sentences = [
    ...named(
      numbersOf(({ nlpd }) => nlpd === null),
      "failed",
    ),
    ...named(
      numbersOf(({ nlpd, converged }) => nlpd !== null && converged === false),
      "did not converge",
    ),
  ];
  return sentences.length > 0
    ? [...sentences, folds.find(({ problem }) => problem)?.problem ?? ""].join(" ").trim()
    : undefined;
}

/** The run asset with one item in each list for every held-out row. */
export const HELD_OUT_ASSET = "held-out.json";

export const heldOutRowsSchema = z.object({
  version: z.literal(1),
  /** In the dataset's table, from 1. */
  row: z.array(z.number()),
  fold: z.array(z.number()),
  unit: z.array(z.number()),
  /** The log predictive density, summed over the row's responses. */
  lpd: z.array(z.number()),
});
export type HeldOutRows = z.infer<typeof heldOutRowsSchema>;

/** The run asset with some of a fold's draws of the parameters, from which its test rows can be predicted again. */
export const foldDrawsAsset = (fold: number): string => `folds/fold-${fold}.csv`;
