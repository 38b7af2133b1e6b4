// The models of the engines' benchmark, with data of their own making. `large` is the row count for a long fit.

/** Every model reads x, z, group and y of the training and the test rows. */
function program({ whole = false, parameters, model, entry }) {
  const rows = (set) =>
    `int N_${set}; vector[N_${set}] x_${set}; vector[N_${set}] z_${set}; array[N_${set}] int<lower=1, upper=J> group_${set};
    ${whole ? `array[N_${set}] int` : `vector[N_${set}]`} y_${set};`;
  return `data { int J; ${rows("train")} ${rows("test")} }
parameters { ${parameters} }
model { ${model} }
generated quantities { vector[N_test] log_lik; for (i in 1:N_test) log_lik[i] = ${entry}; }`;
}

const logistic = (value) => 1 / (1 + Math.exp(-value));
const effect = (group) => Math.sin(3 * group);

const DEFINITIONS = {
  logistic: {
    rows: 800,
    large: 15_000,
    whole: true,
    y: ({ flip }, { x, z }) => flip(logistic(x - z)),
    parameters: "real a; real b; real c;",
    model:
      "a ~ normal(0, 2); b ~ normal(0, 2); c ~ normal(0, 2); y_train ~ bernoulli_logit(a + b * x_train + c * z_train);",
    entry: "bernoulli_logit_lpmf(y_test[i] | a + b * x_test[i] + c * z_test[i])",
  },
  hierarchical: {
    rows: 400,
    large: 12_000,
    y: ({ normal }, { x, group }) => normal(effect(group) + x, 1),
    parameters: "real a; real b; real<lower=0> tau; real<lower=0> s; vector[J] u;",
    model: `a ~ normal(0, 5); b ~ normal(0, 5); tau ~ normal(0, 2); s ~ exponential(1); u ~ normal(a, tau);
      y_train ~ normal(u[group_train] + b * x_train, s);`,
    entry: "normal_lpdf(y_test[i] | u[group_test[i]] + b * x_test[i], s)",
  },
  mixture: {
    rows: 200,
    large: 3000,
    y: ({ normal, flip }) => normal(flip(0.4) ? -2 : 2, 0.8),
    parameters: "ordered[2] m; real<lower=0> s; real<lower=0, upper=1> p;",
    model: `m ~ normal(0, 3); s ~ lognormal(0, 0.5); p ~ beta(4, 4);
      for (n in 1:N_train) target += log_mix(p, normal_lpdf(y_train[n] | m[1], s), normal_lpdf(y_train[n] | m[2], s));`,
    entry: "log_mix(p, normal_lpdf(y_test[i] | m[1], s), normal_lpdf(y_test[i] | m[2], s))",
  },
  survival: {
    rows: 900,
    large: 5000,
    y: ({ uniform }, { x, z }) => Math.exp(0.5 * x - 0.2 * z) * (-Math.log(uniform())) ** 0.6,
    parameters: "real a; real b; real c; real<lower=0> shape;",
    model:
      "[a, b, c] ~ normal(0, 2); shape ~ gamma(2, 1); y_train ~ weibull(shape, exp(a + b * x_train + c * z_train));",
    entry: "weibull_lpdf(y_test[i] | shape, exp(a + b * x_test[i] + c * z_test[i]))",
  },
  inflated: {
    rows: 500,
    large: 4000,
    whole: true,
    y: ({ flip, poisson }, { x }) => (flip(0.3) ? 0 : poisson(Math.exp(1 + 0.3 * x))),
    parameters: "real a; real b; real<lower=0, upper=1> p;",
    model: `a ~ normal(0, 2); b ~ normal(0, 2);
      for (n in 1:N_train) target += log_mix(p, y_train[n] == 0 ? 0 : negative_infinity(), poisson_log_lpmf(y_train[n] | a + b * x_train[n]));`,
    entry: "log_mix(p, y_test[i] == 0 ? 0 : negative_infinity(), poisson_log_lpmf(y_test[i] | a + b * x_test[i]))",
  },
  skewed: {
    rows: 300,
    large: 2500,
    y: ({ normal }, { x }) => x + Math.abs(normal()) + normal(0, 0.4),
    parameters: "real a; real b; real<lower=0> s; real skew;",
    model: "[a, b, skew] ~ normal(0, 3); s ~ exponential(1); y_train ~ skew_normal(a + b * x_train, s, skew);",
    entry: "skew_normal_lpdf(y_test[i] | a + b * x_test[i], s, skew)",
  },
  visits: {
    rows: 450,
    large: 5000,
    whole: true,
    y: ({ poisson }, { x, group }) => poisson(Math.exp(0.5 * effect(group) + 0.3 * x)),
    parameters: "vector[J] u; real b; real<lower=0> tau;",
    model: `vector[N_train] rate; for (n in 1:N_train) rate[n] = u[group_train[n]] + b * x_train[n];
      u ~ normal(0, tau); tau ~ exponential(1); b ~ normal(0, 1); y_train ~ poisson_log(rate);`,
    entry: "poisson_log_lpmf(y_test[i] | u[group_test[i]] + b * x_test[i])",
  },
  prices: {
    rows: 700,
    large: 20_000,
    y: ({ normal }, { x, z }) => Math.exp(normal(0.4 * x - 0.2 * z + 0.1 * x * z, 0.6)),
    parameters: "real a; vector[3] b; real<lower=0> s;",
    model: `a ~ normal(0, 3); b ~ normal(0, 1); s ~ exponential(1);
      y_train ~ lognormal(a + b[1] * x_train + b[2] * z_train + b[3] * x_train .* z_train, s);`,
    entry: "lognormal_lpdf(y_test[i] | a + b[1] * x_test[i] + b[2] * z_test[i] + b[3] * x_test[i] * z_test[i], s)",
  },
  extremes: {
    rows: 500,
    large: 8000,
    y: ({ uniform }, { x }) => 1 + 0.8 * x - 0.7 * Math.log(-Math.log(uniform())),
    parameters: "real a; real b; real<lower=0> s;",
    model: "a ~ normal(0, 5); b ~ normal(0, 2); s ~ lognormal(0, 1); y_train ~ gumbel(a + b * x_train, s);",
    entry: "gumbel_lpdf(y_test[i] | a + b * x_test[i], s)",
  },
};

export const MODELS = Object.entries(DEFINITIONS).map(([name, model]) => ({ ...model, name, code: program(model) }));
