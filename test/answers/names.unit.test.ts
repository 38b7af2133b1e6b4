import { expect, test } from "vitest";
import { findAxes } from "../../compute-node/src/stan/names/axes.ts";
import { favouredVariables } from "../../compute-node/src/stan/names/favoured.ts";
import { labelOf, labelStatistics, withIndices } from "../../compute-node/src/stan/names/labels.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
import { jsonBytes, LIMITS } from "../../src/protocol/limits.ts";
import { withSummary } from "../../src/tools/stan/with-summary.ts";

const levels = { tree: ["alder", "birch", "cedar"], site: ["east", "north", "west, upper"], sex: ["f", "m"] };
const coded = (column, count?, first = 1) => ({ columns: [column], firstCodes: { [column]: first }, count });
const axesOf = (code, variables, more = {}, bound = {}) =>
  findAxes(parse(code), { version: 1, coding: { levels, counts: { J: 3, K: 2 }, variables }, ...more }, bound);
const labels = (axes, ...cells) => cells.map((cell) => labelOf(axes, cell));

const POOLED = `data { int N, J, K; array[N] int<lower=1, upper=J> tree; matrix[N, K] X; vector[N] y; }
parameters { real mu; real<lower=0> tau; matrix[K, J] z; vector[K] beta; vector[J - 1] gaps; }
transformed parameters { matrix[J, K] alpha = mu + tau * z'; }
model { to_vector(z) ~ std_normal(); beta ~ normal(0, 1); }
generated quantities { vector[K] odds = exp(beta); vector[N] y_rep; matrix[N, J] p; }`;
const pooled = axesOf(POOLED, { tree: coded("tree", "J"), X: { columns: ["age", "height"], firstCodes: {} } });

test("a size names every index that it counts, and no other", () => {
  expect(labels(pooled, "z[2,3]", "alpha[1,1]", "odds[2]", "p[7,2]")).toEqual([
    "height, cedar",
    "alder, age",
    "height",
    "birch",
  ]);
  expect(labels(pooled, "gaps[1]", "y_rep[1]", "mu", "constructor")).toEqual(Array(4).fill(undefined));
});

test("use settles a size that counts two things, a literal size, and codes from 0", () => {
  const code = `data { int N, J; array[N] int<upper=J> tree, site; array[N] int sex; }
    parameters { vector[J] a, b, either, both; vector[2] c; }
    model { for (n in 1:N) target += a[tree[n]] + b[site[n]] + c[sex[n] + 1] + both[tree[n]] + both[site[n]]; }`;
  const axes = axesOf(code, { tree: coded("tree", "J"), site: coded("site", "J"), sex: coded("sex", undefined, 0) });
  expect(labels(axes, "a[2]", "b[2]", "c[2]", "either[2]", "both[2]")).toEqual([
    "birch",
    "north",
    "m",
    undefined,
    undefined,
  ]);
  expect(withIndices(axes, 'b["west, upper"]')).toBe("b[3]");
  expect(() => withIndices(axes, "a['brich']")).toThrow('a has no cell named "brich"');
});

test("a run of release 0.1.0 is named from its bound columns, unless data replaced them", () => {
  const bound = { tree: "tree", X: ["age", "… and 1 more"] };
  const axes = axesOf(POOLED, undefined, { columns: { X: ["age", "height"] } }, bound);
  expect(labels(axes, "alpha[2,2]")).toEqual(["birch, height"]);
  expect(axesOf(POOLED, undefined, { data: { tree: [1], X: [[1, 2]] } }, bound).size).toBe(0);
});

test("flags name their cells", () => {
  const flags = ["R-hat is above 1.01 for odds[2] (1.2), gaps[1] (1.1)."];
  const statistics = { param_summary: {}, sampler_diagnostics: { per_chain: [], worst_parameters: [], flags } };
  expect(labelStatistics(pooled, statistics as never).sampler_diagnostics.flags).toEqual([
    'R-hat is above 1.01 for odds[2] "height" (1.2), gaps[1] (1.1).',
  ]);
});

test("effects are kept before their z-scores, and before values for each row", () => {
  expect(favouredVariables(parse(POOLED), pooled)).toEqual(["mu", "tau", "beta", "gaps", "alpha", "odds"]);
});

test("a summary that is too long loses cells of its longest variables, and counts them", () => {
  const cell = { label: "é".repeat(80), mean: 1, sd: 1, q5: 1, q50: 1, q95: 1 };
  const cells = (name, count) => Array.from({ length: count }, (_, at) => [`${name}[${at + 1}]`, cell]);
  const param_summary = Object.fromEntries([...cells("a", 60), ...cells("b", 60), ...cells("last", 3)]);
  const result = withSummary({}, { param_summary, param_summary_omitted: { a: 40 } });
  const [shown, omitted] = [
    Object.keys(result.param_summary as object),
    result.param_summary_omitted as Record<string, number>,
  ];
  expect(jsonBytes(result)).toBeLessThanOrEqual(LIMITS.resultBytes);
  expect(shown.slice(-3)).toEqual(["last[1]", "last[2]", "last[3]"]);
  expect(shown.length + omitted.a + omitted.b).toBe(163);
});
