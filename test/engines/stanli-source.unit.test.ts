import { expect, test } from "vitest";
import { withDrawnChoicesAsBranches } from "../../compute-node/src/stan/engines/stanli/drawn-choices.ts";
import { liftedSource } from "../../compute-node/src/stan/engines/stanli/shortcuts.ts";
import { stanliSource } from "../../compute-node/src/stan/engines/stanli/source.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";

function lifted(derived, transformed = "") {
  const code = `data { int N; vector[N] y; } transformed data { real m = 1; ${derived} }
    parameters { real a; } transformed parameters { ${transformed} } generated quantities { real q = a + z[1]; }`;
  return liftedSource(parse(code), ["y"]);
}

test("transformed data that is derived from a label moves with it", () => {
  const [, code] = lifted("m += 1; vector[N] c = y - m; vector[N] z = c / 2;").variants;
  expect(code).toMatch(/generated quantities \{.*y = y_lifted_;.*c = y - m;.*z = c \/ 2;/s);
  expect(code).toMatch(/transformed data \{ real m = 1; m \+= 1; +\}/);
});

test.each([
  ["what it reads changes later", "vector[N] z = y - m; m = 2;"],
  ["it changes later", "vector[N] z = y; z[1] = 0;"],
  ["it is random", "vector[N] z = y + normal_rng(0, 1);"],
  ["a check reads it", 'vector[N] z = y; if (z[1] < 0) reject("no");'],
  ["an integer reads it", "vector[N] z = y; int k = z[1] > 0;"],
  ["a transformed parameter reads it", "vector[N] z = y;", "real t = z[1];"],
])("it stays where %s", (_, derived, transformed) => {
  expect(lifted(derived, transformed)).toBeUndefined();
});

test.each([
  ["y ~ weibull(a, b);", true],
  ["for (n in 1:2) { a ~ normal(0, 1); } y ~ weibull(a, b);", true],
  ["if (a > 0) target += weibull_lccdf(y | a, b);", true],
  ["if (a > 0) y ~ weibull(2, b);", false],
  ["if (a > 0) { a ~ normal(0, 1); y ~ weibull(2, b); }", false],
  ["if (a > 0) y[{1, 2}] ~ weibull(2, b);", false],
  ["for (n in 1:2) target += weibull_lpdf(y[n] | a, b);", false],
  ["y ~ weibull(a, b) T[1, ];", false],
  ["target += log_sum_exp(0, weibull_lpdf(y | a, b));", false],
  ["target += weibull_lpdf(y | a, b) * 2;", false],
])("%s is computed in logs: %s", (model, expected) => {
  expect(Boolean(stanliSource(parse(`model { ${model} }`)).quick)).toBe(expected);
});

test.each([
  ["int k = bernoulli_rng(0.5) ? 0 : poisson_rng(2);", true],
  ["array[2] int k; for (n in 1:2) k[n] = bernoulli_rng(0.5) ? 0 : bernoulli_rng(0.2) ? 1 : 2;", true],
  ["real r = a > 0 ? 0 : normal_rng(0, 1);", false],
  ["int k = 1; k = bernoulli_rng(0.5) ? k : poisson_rng(2);", false],
])("%s is written with if: %s", (generated, expected) => {
  const { code } = withDrawnChoicesAsBranches(parse(`parameters { real a; } generated quantities { ${generated} }`));
  expect(!code.includes("?")).toBe(expected);
});

test.each([
  ["mu + tau * z[g]", "mu + (tau * z)[g]"],
  ["z[g] * s[2] - mu", "(s[2] * z)[g] - mu"],
  ["mu + (tau) * (z[g])", "mu + ((tau) * z)[g]"],
  ["mu / tau * z[g]", "mu / tau * z[g]"],
  ["tau * z[g[1]]", "tau * z[g[1]]"],
])("in fast mode, %s is %s", (written, wanted) => {
  const code = `data { array[9] int g; vector[9] y; } parameters { real mu; real tau; vector[2] s; vector[3] z; }
    model { y ~ normal(${written}, 1); }`;
  expect(stanliSource(parse(code)).fast[0]).toContain(`normal(${wanted}, 1)`);
});
