// Models with simulated data, for `samplers.bench.ts`. The samplers were tuned on those in `TUNED_ON`, and on no others.
import { createRandom } from "../stan/fixtures.ts";

const list = (length, item) => Array.from({ length }, (_, at) => item(at));
const dot = (a, b) => a.reduce((sum, value, at) => sum + value * b[at], 0);
const logistic = (x) => 1 / (1 + Math.exp(-x));
const pick = ({ uniform }, count) => 1 + Math.floor(uniform() * count);

function series(length, first, next) {
  const values = [...first];
  while (values.length < length) values.push(next(values, values.length));
  return values;
}

function regression(outcome, likelihood, extra = ["", ""]) {
  return `data { int N; int K; matrix[N, K] X; ${outcome} y; }
parameters { real a; vector[K] b; ${extra[0]} }
model { a ~ normal(0, 100); b ~ normal(0, 10); ${extra[1]} y ~ ${likelihood}; }`;
}
const SIGMA = ["real<lower=0> sigma;", "sigma ~ exponential(0.1);"];
const design = (X, y) => ({ N: X.length, K: X[0].length, X, y: X.map(y) });

const FLAT = {
  houses: {
    code: regression("vector[N]", "normal(a + X * b, sigma)", SIGMA),
    data({ normal }) {
      const X = list(600, () => normal(140, 35)).map((area) => [area, normal(area / 35, 0.6), normal(1975, 20)]);
      return design(X, (x) => normal(dot(x, [1.5, 4, 0.05]), 25));
    },
  },
  cubic: {
    code: regression("vector[N]", "student_t(5, a + X * b, sigma)", SIGMA),
    data({ normal, uniform }) {
      const X = list(250, () => 2 + 4 * uniform()).map((x) => [x, x ** 2, x ** 3]);
      return design(X, (x) => normal(dot(x, [3, -1, 0.1]), 0.5));
    },
  },
  clinic: {
    code: regression("array[N] int", "bernoulli_logit(a + X * b)"),
    data({ normal, flip }) {
      const X = list(900, () => normal(55, 10)).map((age) => [
        age,
        normal(100 + age / 2, 12),
        normal(27, 4),
        flip(0.3),
      ]);
      return design(X, (x) => flip(logistic(-7 + dot(x, [0.04, 0.02, 0.06, 0.5]))));
    },
  },
  sensors: {
    code: regression("array[N] int", "neg_binomial_2_log(a + X * b, phi)", [
      "real<lower=0> phi;",
      "phi ~ gamma(2, 0.1);",
    ]),
    data({ normal, poisson }) {
      const X = list(300, () => normal()).map((common) => list(10, () => normal(common, 0.25)));
      return design(X, (x) => poisson(Math.exp(normal(1 + 0.3 * x[0] + 0.2 * x[5], 0.4))));
    },
  },
  autoregression: {
    code: `data { int T; vector[T] y; } parameters { real c; vector[3] phi; real<lower=0> sigma; }
model { c ~ normal(0, 20); phi ~ normal(0, 1); sigma ~ exponential(1);
  y[4:T] ~ normal(c + phi[1] * y[3:(T - 1)] + phi[2] * y[2:(T - 2)] + phi[3] * y[1:(T - 3)], sigma); }`,
    data: ({ normal }) => ({
      T: 500,
      y: series(500, [50, 50, 50], (y) => normal(3 + dot(y.slice(-3), [0.1, 0.24, 0.6]), 1)),
    }),
  },
  smoothing: {
    code: `data { int T; vector[T] y; }
parameters { real<lower=0, upper=1> alpha; real first; real drift; real<lower=0> sigma; }
model { vector[T] level; level[1] = first;
  for (t in 2:T) level[t] = drift + alpha * y[t - 1] + (1 - alpha) * level[t - 1];
  first ~ normal(20, 10); drift ~ normal(0, 1); sigma ~ exponential(1); y ~ normal(level, sigma); }`,
    data: ({ normal }) => ({
      T: 300,
      y: series(300, [20], (y) => normal(y.at(-1) + 0.1, 0.4)).map((x) => normal(x, 1)),
    }),
  },
  growth: {
    code: `data { int T; vector[T] t; vector[T] y; }
parameters { real<lower=0> top; real middle; real<lower=0> rate; real<lower=0> sigma; }
model { top ~ lognormal(4, 1); middle ~ normal(30, 20); rate ~ lognormal(-2, 1); sigma ~ exponential(1);
  y ~ lognormal(log(top) + log_inv_logit(rate * (t - middle)), sigma); }`,
    data: ({ normal }) => ({
      T: 120,
      t: list(120, (at) => at / 3),
      y: list(120, (at) => 80 * logistic(0.12 * (at / 3 - 30)) * Math.exp(normal(0, 0.08))),
    }),
  },
  mixture: {
    code: `data { int N; vector[N] y; }
parameters { ordered[2] mu; vector<lower=0>[2] sigma; real<lower=0, upper=1> share; }
model { mu ~ normal(0, 5); sigma ~ lognormal(0, 0.5); share ~ beta(4, 4);
  for (n in 1:N) target += log_mix(share, normal_lpdf(y[n] | mu[1], sigma[1]), normal_lpdf(y[n] | mu[2], sigma[2])); }`,
    data: ({ normal, flip }) => ({ N: 500, y: list(500, () => (flip(0.4) ? normal(-1, 0.8) : normal(1.8, 1))) }),
  },
  zero_inflated: {
    code: `data { int N; vector[N] depth; array[N] int y; } parameters { real a; real b; real c; real d; }
model { a ~ normal(0, 5); b ~ normal(0, 1); c ~ normal(0, 5); d ~ normal(0, 1);
  for (n in 1:N) {
    real counted = log1m_inv_logit(c + d * depth[n]) + poisson_log_lpmf(y[n] | a + b * depth[n]);
    if (y[n] == 0) target += log_sum_exp(log_inv_logit(c + d * depth[n]), counted); else target += counted; } }`,
    data({ normal, flip, poisson }) {
      const depth = list(250, () => normal(8, 1.5));
      return {
        N: 250,
        depth,
        y: depth.map((x) => (flip(logistic(0.3 * x - 3)) ? 0 : poisson(Math.exp(0.25 * x - 0.8)))),
      };
    },
  },
};

const TUNED_ON = {
  classrooms: {
    code: `data { int N; int J; array[N] int g; vector[N] x; vector[N] y; }
parameters { real a; real b; real<lower=0> tau; vector[J] z; real<lower=0> sigma; }
model { a ~ normal(0, 20); b ~ normal(0, 5); tau ~ normal(0, 5); z ~ std_normal(); sigma ~ exponential(0.2);
  y ~ normal(a + b * x + tau * z[g], sigma); }`,
    data(random) {
      const { normal } = random;
      const [u, g, x] = [
        list(35, () => normal(0, 3)),
        list(800, () => pick(random, 35)),
        list(800, () => normal(5, 2)),
      ];
      return { N: 800, J: 35, g, x, y: x.map((each, n) => normal(10 + each + u[g[n] - 1], 4)) };
    },
  },
  slopes: {
    code: `data { int N; int J; array[N] int g; vector[N] day; vector[N] y; }
parameters { vector[2] beta; vector<lower=0>[2] tau; cholesky_factor_corr[2] L; matrix[2, J] z; real<lower=0> sigma; }
model { matrix[J, 2] u = (diag_pre_multiply(tau, L) * z)';
  beta ~ normal(0, 50); tau ~ normal(0, 5); L ~ lkj_corr_cholesky(2); to_vector(z) ~ std_normal(); sigma ~ normal(0, 5);
  y ~ normal(beta[1] + u[g, 1] + (beta[2] + u[g, 2]) .* day, sigma); }`,
    data({ normal }) {
      const u = list(24, () => [normal(25, 2.5), normal(1, 0.6)]);
      const [g, day] = [list(240, (n) => 1 + Math.floor(n / 10)), list(240, (n) => n % 10)];
      return { N: 240, J: 24, g, day, y: day.map((t, n) => normal(dot(u[g[n] - 1], [1, t]), 2.5)) };
    },
  },
  exam: {
    code: `data { int N; int J; int K; array[N] int pupil; array[N] int item; array[N] int y; }
parameters { real mean_ease; vector[J] ability; vector[K] ease; real<lower=0> tau; real<lower=0> omega; }
model { mean_ease ~ normal(0, 2); tau ~ normal(0, 2); omega ~ normal(0, 2); ability ~ std_normal(); ease ~ std_normal();
  y ~ bernoulli_logit(mean_ease + tau * ability[pupil] + omega * ease[item]); }`,
    data({ normal, flip }) {
      const [ability, ease] = [list(120, () => normal()), list(15, () => normal(0.3, 1))];
      const [pupil, item] = [list(1800, (n) => 1 + (n % 120)), list(1800, (n) => 1 + Math.floor(n / 120))];
      const y = pupil.map((j, n) => flip(logistic(ability[j - 1] + ease[item[n] - 1])));
      return { N: 1800, J: 120, K: 15, pupil, item, y };
    },
  },
  sites: {
    code: `data { int N; int J; array[N] int g; vector[N] x; array[N] int y; }
parameters { real a; real b; real<lower=0> tau; vector[J] z; }
model { a ~ normal(0, 5); b ~ normal(0, 2); tau ~ exponential(1); z ~ std_normal(); y ~ poisson_log(a + b * x + tau * z[g]); }`,
    data(random) {
      const { normal, poisson } = random;
      const [u, g, x] = [list(12, () => normal(0, 0.5)), list(400, () => pick(random, 12)), list(400, () => normal())];
      return { N: 400, J: 12, g, x, y: x.map((each, n) => poisson(Math.exp(1.5 + 0.3 * each + u[g[n] - 1]))) };
    },
  },
  trials: {
    code: `data { int J; vector[J] y; vector[J] se; } parameters { real mu; real<lower=0> tau; vector[J] z; }
model { mu ~ normal(0, 1); tau ~ cauchy(0, 0.5); z ~ std_normal(); y ~ normal(mu + tau * z, se); }`,
    data({ normal, uniform }) {
      const se = list(14, () => 0.1 + 0.3 * uniform());
      return { J: 14, se, y: se.map((each) => normal(normal(-0.3, 0.2), each)) };
    },
  },
};

const HIERARCHICAL = {
  orchards: {
    code: `data { int N; int J; array[N] int<lower=1, upper=J> orchard; vector[N] rain; vector[N] yield; }
parameters { real grand; real slope; vector[J] level; real<lower=0> between; real<lower=0> within; }
model { grand ~ normal(40, 20); slope ~ normal(0, 1); between ~ exponential(0.1); within ~ exponential(0.1);
  level ~ normal(grand, between); yield ~ normal(level[orchard] + slope * rain, within); }`,
    data(random) {
      const { normal } = random;
      const level = list(28, () => normal(30, 6));
      const [orchard, rain] = [list(560, () => pick(random, 28)), list(560, () => normal(70, 15))];
      return { N: 560, J: 28, orchard, rain, yield: rain.map((mm, n) => normal(level[orchard[n] - 1] + 0.2 * mm, 5)) };
    },
  },
  infants: {
    code: `data { int N; int N_1; array[N] int J_1; vector[N] age; vector[N] Y; }
parameters { real Intercept; real b; real<lower=0> sigma; vector<lower=0>[2] sd_1; matrix[2, N_1] z_1; cholesky_factor_corr[2] L_1; }
transformed parameters { matrix[N_1, 2] r_1 = transpose(diag_pre_multiply(sd_1, L_1) * z_1); }
model { vector[N] mu = Intercept + b * (age - mean(age));
  for (n in 1:N) mu[n] += r_1[J_1[n], 1] + r_1[J_1[n], 2] * age[n];
  target += normal_lpdf(Y | mu, sigma) + student_t_lpdf(Intercept | 3, 7, 2.5) + student_t_lpdf(sigma | 3, 0, 2.5);
  target += student_t_lpdf(sd_1 | 3, 0, 2.5) + lkj_corr_cholesky_lpdf(L_1 | 1) + std_normal_lpdf(to_vector(z_1)); }`,
    data(random) {
      const { normal, uniform } = random;
      const own = list(40, () => normal()).map((size) => [3.5 + 0.5 * size, normal(0.6 + 0.04 * size, 0.08)]);
      const [J_1, age] = [list(300, () => pick(random, 40)), list(300, () => 12 * uniform())];
      return { N: 300, N_1: 40, J_1, age, Y: age.map((months, n) => normal(dot(own[J_1[n] - 1], [1, months]), 0.35)) };
    },
  },
  tastings: {
    code: `data { int N; int judges; int wines; array[N] int judge; array[N] int wine; vector[N] score; }
parameters { real mu; real<lower=0> sigma; real<lower=0> sd_judge; real<lower=0> sd_wine;
  vector<multiplier=sd_judge>[judges] leniency; vector<multiplier=sd_wine>[wines] quality; }
model { mu ~ normal(12, 5); sigma ~ normal(0, 3); sd_judge ~ normal(0, 3); sd_wine ~ normal(0, 3);
  leniency ~ normal(0, sd_judge); quality ~ normal(0, sd_wine); score ~ normal(mu + leniency[judge] + quality[wine], sigma); }`,
    data(random) {
      const { normal } = random;
      const [leniency, quality] = [list(14, () => normal(0, 1)), list(45, () => normal(14, 1.6))];
      const [judge, wine] = [list(420, () => pick(random, 14)), list(420, () => pick(random, 45))];
      const score = judge.map((j, n) => normal(leniency[j - 1] + quality[wine[n] - 1], 1.8));
      return { N: 420, judges: 14, wines: 45, judge, wine, score };
    },
  },
  turnout: {
    code: `data { int N; int D; array[N] int district; matrix[N, 2] X; array[N] int<lower=0, upper=1> voted; }
parameters { real alpha; vector[2] beta; real<lower=0> scale; vector[D] eta; }
transformed parameters { vector[D] local_alpha = alpha + scale * eta; }
model { alpha ~ student_t(4, 0, 2.5); beta ~ normal(0, 1); scale ~ cauchy(0, 1); eta ~ normal(0, 1);
  voted ~ bernoulli_logit_glm(X, local_alpha[district], beta); }`,
    data(random) {
      const { normal, flip } = random;
      const [local, district] = [list(30, () => normal(-1.2, 0.6)), list(1000, () => pick(random, 30))];
      const X = list(1000, () => [normal(4.8, 1.6), flip(0.35)]);
      const voted = X.map((x, n) => flip(logistic(local[district[n] - 1] + dot(x, [0.3, 0.6]))));
      return { N: 1000, D: 30, district, X, voted };
    },
  },
  claims: {
    code: `data { int N; int R; array[N] int region; vector[N] years; vector[N] urban; array[N] int claims; }
parameters { real mu; real b; real<lower=0> tau; array[R] real log_rate; }
model { mu ~ normal(0, 3); b ~ normal(0, 1); tau ~ normal(0, 1); for (r in 1:R) log_rate[r] ~ normal(mu, tau);
  for (n in 1:N) claims[n] ~ poisson(years[n] * exp(log_rate[region[n]] + b * urban[n])); }`,
    data(random) {
      const { normal, uniform, flip, poisson } = random;
      const [rate, region] = [list(20, () => normal(-0.3, 0.45)), list(450, () => pick(random, 20))];
      const [years, urban] = [list(450, () => 1 + 7 * uniform()), list(450, () => flip(0.5))];
      const claims = years.map((t, n) => poisson(t * Math.exp(rate[region[n] - 1] + 0.25 * urban[n])));
      return { N: 450, R: 20, region, years, urban, claims };
    },
  },
};

const withData = (group, models) =>
  Object.entries(models).map(([name, { code, data }], at) => ({
    name,
    group,
    code,
    data: data(createRandom(101 + at)),
  }));

export const MODELS = [
  ...withData("flat", FLAT),
  ...withData("tuned", TUNED_ON),
  ...withData("hierarchical", HIERARCHICAL),
];

/** Rows in 50 groups, with so many continuous predictors, as a program and the rows of its table. */
export function largeModel(family, rows, predictors) {
  const random = createRandom(rows + predictors);
  const effects = list(50, () => random.normal(0, 0.7));
  const names = list(predictors, (at) => `x${at + 1}`);
  const table = list(rows, () => {
    const [g, x] = [pick(random, 50), list(predictors, () => Number(random.normal().toFixed(4)))];
    const mean = 0.5 + effects[g - 1] + x.reduce((sum, value) => sum + 0.3 * value, 0);
    const y = family === "normal" ? Number(random.normal(mean, 1).toFixed(4)) : random.flip(logistic(mean));
    return { g, ...Object.fromEntries(names.map((name, at) => [name, x[at]])), y };
  });
  const mean = predictors > 0 ? "alpha[g] + X * b" : "alpha[g]";
  const isNormal = family === "normal";
  const code = `data { int N; array[N] int g; ${predictors > 0 ? `matrix[N, ${predictors}] X;` : ""} ${isNormal ? "vector[N]" : "array[N] int"} y; }
parameters { real mu; real<lower=0> tau; vector[50] alpha; ${predictors > 0 ? `vector[${predictors}] b;` : ""} ${isNormal ? "real<lower=0> sigma;" : ""} }
model { mu ~ normal(0, 5); tau ~ normal(0, 2); alpha ~ normal(mu, tau); ${predictors > 0 ? "b ~ normal(0, 2);" : ""}
  ${isNormal ? `sigma ~ exponential(1); y ~ normal(${mean}, sigma);` : `y ~ bernoulli_logit(${mean});`} }`;
  return { code, table, columns: predictors > 0 ? { X: names } : undefined };
}
