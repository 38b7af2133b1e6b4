import { expect, test } from "vitest";
import { randomVariables } from "../../compute-node/src/stan/engines/dependence.ts";
import { findUnproven } from "../../compute-node/src/stan/engines/stanli/admission.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";

const FUNCTIONS = `
  real hinge(real t, real at) { if (t > at) return t - at; return 0; }
  real twice(real u, real v) { return 2 * hinge(u, v); }
  real guarded(real s) { if (s < 0) reject("negative"); return sqrt(s); }
  real total(vector v) { real t = 0; for (i in 1:rows(v)) t += v[i]; return t; }
  real long_total(vector v) { int n = rows(v); if (n > 3) return sum(v); return 0; }
  void term_lp(real b) { b ~ normal(0, 1); }
  void terms_lp(real b, int n) { for (i in 1:n) term_lp(b); }
  void deep_lp(real b) { terms_lp(b, 3); }
  real part(array[] int c, int from, int to, vector x, real a) {
    real t = 0; for (i in from:to) if (c[i - from + 1] > 0) t += a * x[i]; return t; }
  real zero_rng(real p) { if (bernoulli_rng(p)) return 0; return normal_rng(0, 1); }`;

const treeOf = (blocks) =>
  parse(`functions { ${FUNCTIONS} } data { int N; vector[N] x; array[N] int k; matrix[N, N] X; }
    parameters { real a; real b; } ${blocks}`);
const inModel = (body) => findUnproven(treeOf(`model { ${body} }`));
const inGenerated = (body) => findUnproven(treeOf(`generated quantities { ${body} }`));

test.each([
  "real m; if (a > 0) m = exp(a); else m = square(a); a ~ normal(m, 1);",
  "real m = exp(a); m = m + sin(a); a ~ normal(m, 1);",
  "real m = 0; m = exp(a); a ~ normal(m, 1);",
  "vector[2] m = rep_vector(0, 2); m[1] = exp(a); m += sin(a); a ~ normal(m, 1);",
  "real m; if (a > 0) m = 0; else m = a; a ~ normal(m, 1);",
  "for (i in 1:2) { real m = 0; if (i > 1) m = a * i; a ~ normal(m, 1); } for (i in 1:2) if (a > i) target += -a;",
  "vector[2] m = [a, a]'; if (a > 1) m[1] += a; a ~ normal(m, 1);",
  "for (i in 1:2) { real m = i * a; if (a > i) m += a; a ~ normal(m, 1); }",
  "for (i in 1:2) { real m = exp(a * i); a ~ normal(m, 1); } { real m = sin(a); target += m; }",
  "int unused = cols(X); if (N > 1) deep_lp(b);",
  "if (a > 0) term_lp(b);",
  "target += total(a * x) + long_total(x);",
  "vector[N] m; for (i in 1:N) m[i] = guarded(a) * x[i]; x ~ normal(m, 1);",
  "target += reduce_sum(part, k, 1, x, a);",
  "for (i in 1:N) { if (k[i] == 0) continue; x[i] ~ normal(a, 1); }",
])("admitted in the model: %s", (body) => {
  expect(inModel(body)).toBeUndefined();
});

test.each([
  "vector[N] log_lik; for (i in 1:N) { real m = a + b * x[i]; log_lik[i] = normal_lpdf(x[i] | m, 1); }",
  "array[N] int r; for (i in 1:N) if (bernoulli_rng(0.5)) r[i] = 0; else r[i] = poisson_rng(exp(a));",
  "array[N] int r; for (i in 1:N) if (a > 0) r[i] = 0; else { r[i] = poisson_rng(1); while (r[i] == 0) r[i] = poisson_rng(1); }",
  "vector[N] r; for (i in 1:N) r[i] = zero_rng(0.5) + hinge(x[i], a);",
  "matrix[2, 2] m = [[a, 1], [1, b]];",
  // What is left of the first once the statements that read labels are cut.
  "for (i in 1:N) { real m = a + b * x[i]; }",
])("admitted in generated quantities: %s", (body) => {
  expect(inGenerated(body)).toBeUndefined();
});

test.each([
  ["if (a > 0) for (n in 1:N) term_lp(b);", "a loop that depends on a choice"],
  ["if (a > 0) deep_lp(b);", "a loop that depends on a choice"],
  ["int on = a > 0; if (on) deep_lp(b);", "a loop that depends on a choice"],
  ["target += a > 0 ? total(b * x) : 0;", "a loop that depends on a choice"],
  ["for (n in 1:N) { if (x[n] > a) break; target += b; }", "a loop that depends on a choice"],
  ["real v = exp(a); while (v > 1) v /= 2; target += v;", "a loop that depends on a choice"],
  ["real r = 1; if (a > 0) r = b; target += r;", "a constant in r"],
  ["vector[2] r = [1, a]'; if (a > 0) r[1] = b; target += r[1];", "a constant in r"],
  ["vector[N] r = x; r[1 + (a > 0)] = b; target += r[1];", "a constant in r"],
  ["target += sum(x[1:(1 + (a > 0))]);", "a range that changes"],
  ["if (size(X * x) == N) a ~ std_normal();", "the size of a computed value"],
  ["target += long_total(X * x * a);", "the size of a computed value"],
  ["real unused = x[N + 1];", "unused that is never read"],
  ["real v = normal_lpdf(0 | 0, a); v = b; target += v;", "v that is never read"],
  ["target += sum([[1, 2], [a]]);", "rows could differ"],
  ["target += abs(a + 2i);", "complex"],
  ["vector[2] m; for (i in 1:2) m[i] = i > a ? a : -a; a ~ normal(m, 1);", "slow"],
  ["vector[2] m; for (i in 1:2) m[i] = twice(i, a); a ~ normal(m, 1);", "slow"],
])("left to CmdStan: %s", (body, reason) => {
  expect(inModel(body)).toContain(reason);
});

test("a long chain of assignments is followed to its end", () => {
  const chain = Array.from({ length: 3000 }, (_, i) => `real v${i + 1} = v${i} + 1;`).join("");
  expect(inModel(`real v0 = a; ${chain} if (v3000 > 0) deep_lp(b);`)).toContain("a loop that depends");
});

test("a variable is random if a draw reaches it by a value, a branch, an index or a function", () => {
  const tree =
    treeOf(`generated quantities { int z = bernoulli_rng(0.5); real plain = hinge(a, b), sum = a + z, chosen = a;
    if (z) chosen = b; vector[N] placed = x; placed[1 + z] = a; real drawn = zero_rng(0.5); int n = size(placed); }`);
  expect(randomVariables(tree).sort()).toEqual(["chosen", "drawn", "placed", "sum", "z"]);
});
