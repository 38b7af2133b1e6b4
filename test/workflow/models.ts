export const REGRESSION = "benchmarks/regression_1d";

/** A straight line for `fit_and_evaluate`. With a `slope` of 0 it ignores the predictor. */
export const heldOutLine = ({ slope = "beta", priorScale = 5 } = {}) => `
data {
  int<lower=0> N_train, N_test;
  vector[N_train] x_train, y_train;
  vector[N_test] x_test, y_test;
}
parameters { real alpha, beta; real<lower=0> sigma; }
model {
  alpha ~ normal(0, 5);
  beta ~ normal(0, ${priorScale});
  sigma ~ exponential(1);
  y_train ~ normal(alpha + ${slope} * x_train, sigma);
}
generated quantities {
  array[N_train] real y_rep = normal_rng(alpha + ${slope} * x_train, sigma);
  vector[N_test] mu_test = alpha + ${slope} * x_test;
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | mu_test[i], sigma);
}`;

/** The same for `sample`, with `log_lik` over the training rows. */
export const trainingLine = ({ slope = "beta", density = "normal_lpdf(y[n] | mu[n], sigma)" } = {}) => `
data { int<lower=0> N; vector[N] x, y; }
parameters { real alpha, beta; real<lower=0> sigma; }
model {
  alpha ~ normal(0, 5);
  beta ~ normal(0, 5);
  sigma ~ exponential(1);
  y ~ normal(alpha + ${slope} * x, sigma);
}
generated quantities {
  vector[N] y_rep, log_lik;
  {
    vector[N] mu = alpha + ${slope} * x;
    y_rep = to_vector(normal_rng(mu, sigma));
    for (n in 1:N) log_lik[n] = ${density};
  }
}`;

export async function upload(product, name: string, columns: Record<string, unknown[]>): Promise<string> {
  const values = Object.values(columns);
  const rows = (values[0] ?? []).map((_, row) => values.map((column) => column[row]));
  const result = await product.call("upload_dataset", { name, csv: [Object.keys(columns), ...rows].join("\n") });
  return succeeded(result).dataset;
}

export function succeeded(result) {
  if (result.status !== "ok") throw new Error(JSON.stringify(result));
  return result;
}
