// Seeded programs of loops, branches and assignments: what stanli's optimizer rewrites. Each adds to `TOTAL`,
// by itself or through `ADD_TERM`.
import { createRandom } from "../../stan/fixtures.ts";

/** stanli treats loops differently from 32 turns on. */
const N = 40;
const rows = (value) => Array.from({ length: N }, (_, i) => value(i));

export const DATA = {
  N,
  K: 3,
  x: rows((i) => Math.sin(1.3 * i)),
  y: rows((i) => Math.cos(i * i)),
  X: rows((i) => [1, 2, 3].map((k) => Math.sin(i * k + k))),
  count: rows((i) => (i * i) % 4),
  hit: rows((i) => Number(i % 3 === 0)),
  group: rows((i) => 1 + ((i * i + (i >> 2)) % 3)),
  order: rows((i) => 1 + ((7 * i) % N)),
};
export const DIMENSION = N + 5;

export const HEAD = `functions {
  real hinge(real p, real t) { if (p > t + 0.0123) return p - t; return sin(p); }
  real guarded(real p) { if (p > 99) reject("too large"); return cos(p); }
  real term(real p) { return normal_lpdf(p | 0, 2); }
  void term_lp(real p) { target += normal_lpdf(p | 0, 2); }
  vector smooth(vector p) { vector[rows(p)] t = p; for (l in 2:rows(p)) t[l] += 0.3 * t[l - 1]; return t; }
}
data { int which; int N; int K; vector[N] x; vector[N] y; matrix[N, K] X; array[N] int count, hit, group, order; }
parameters { real a; real b; vector[K] u; vector[N] z; }`;

/** Each `<rule>` is replaced by one of its options. The first `ends` of them lead to no deeper nesting. */
const GRAMMAR = {
  n: { options: ["n", "n", "n", "N + 1 - n", "max(1, n - 1)", "order[n]", "count[n] + 1"] },
  k: { options: ["1", "2", "K", "group[n]", "group[n]", "j"] },
  test: {
    options: ["hit[<n>]", "count[<n>] > 1", "x[<n>] > 0.1 && j != 2", "<atom> > 0.1234", "z[<n>] > 0.1", "r > 0.4"],
  },
  atom: {
    options: ["a", "b", "r", "0.7", "x[<n>]", "z[<n>]", "v[<n>]", "u[<k>]", "q[<k>]", "m[<k>, <k>]", "A[<k>, <k>]"],
  },
  real: {
    ends: 1,
    options: [
      ...["<atom>", "<atom>", "(<real> + <real>)", "(a + b * <real>)", "(<real> / (1 + square(<real>)))"],
      ...["tanh(<real>)", "(<test> ? <real> : <real>)", "log_sum_exp(<real>, <real>)", "0.1 * <density>"],
      ...["sum(<short>)", "log_sum_exp(<short>)", "(X[<n>] * <short>)", "hinge(<real>, <real>)", "guarded(<atom>)"],
    ],
  },
  density: {
    options: [
      ...["normal_lpdf(y[<n>] | <real>, exp(b))", "bernoulli_logit_lpmf(hit[<n>] | <real>)"],
      ...["poisson_log_lpmf(count[<n>] | tanh(<real>))", "cauchy_lpdf(<short> | <atom>, 2)"],
      "log_mix(inv_logit(a), normal_lpdf(y[<n>] | <atom>, 1), cauchy_lpdf(y[<n>] | <atom>, 2))",
    ],
  },
  short: {
    ends: 7,
    options: [
      ...["u", "q", "X[<n>]'", "m[:, <k>]", "A[<k>]", "v[2:4]", "q[{3, 1, 1}]"],
      ...["(<short> + <short>)", "softmax(<short>)", "tanh(m * <short>)", "smooth(<short>)", "[<atom>, a, <atom>]'"],
    ],
  },
  step: {
    ends: 16,
    options: [
      ...[
        "ADD_TERM(<atom>);",
        "ADD_TERM(b);",
        "TOTAL += normal_lpdf(b | a, 2);",
        "r = 0.5;",
        "v[<n>] = 0;",
        "q[<k>] = 1;",
      ],
      ...["TOTAL += <density>;", "TOTAL += <density>;", "TOTAL += <real>;", "r = tanh(<real>);", "j = group[<n>];"],
      ...["v[<n>] = sin(<real>) / 3;", "v[<n>] += sin(<real>);", "q[<k>] -= tanh(<real>);"],
      ...["m[<k>, <k>] = sin(<real>);", "A[<k>] = tanh(<short>);"],
      ...["{ <step> <step> }", "if (<test>) { <step> }", "if (<test>) { <step> } else { <step> }"],
      ...["if (count[<n>] == 1) continue;", "q = tanh(<short>);"],
    ],
  },
  part: {
    ends: 8,
    options: [
      ...["for (n in 1:N) { <step> }", "for (n in 2:N) { <step> <step> }", "for (n in 1:N) { <step> <step> <step> }"],
      ...["for (k in 1:K) for (n in k:N) { <step> }", "for (n in 1:1) { <step> <step> }"],
      ...["v = smooth(v[order]) / 2;", "v += X * q + u[group];", "TOTAL += normal_lpdf(y | v, exp(b));"],
      ...[
        "if (a > 0.1234) { <part> }",
        "for (n in 3:3) if (b > 0.1234) { <step> <step> }",
        "for (n in 1:N) { int t = 0; while (t < count[n]) { t += 1; r = tanh(r + <atom>); } }",
      ],
    ],
  },
  r: { options: ["real r = a;", "real r = a;", "real r = 1;", "real r; if (b > 0) r = 0; else r = 1;"] },
  v: { options: ["z", "z", "x", "rep_vector(0, N)"] },
  q: { options: ["u", "u", "rep_vector(0.2, K)"] },
  m: { options: ["X[1:K]", "u * u'"] },
};
const DEEPEST = 4;

const BODY = `<r> int j = 1; vector[N] v = <v>; vector[K] q = <q>; matrix[K, K] m = <m>;
  array[K] vector[K] A = {q, u, q}; <part> <part>
  TOTAL += r + j + dot_product(v, y) + X[1] * q + sum(m .* X[2:4]) + X[5] * A[1] + X[6] * A[2] + X[7] * A[3];`;

export function randomBody(seed) {
  const { uniform } = createRandom(seed);
  const expand = (text, depth) =>
    text.replaceAll(/<(\w+)>/g, (_, rule) => {
      const { options, ends = options.length } = GRAMMAR[rule];
      return expand(options[Math.floor(uniform() * (depth < DEEPEST ? options.length : ends))], depth + 1);
    });
  return expand(BODY, 0);
}
