// count, 500 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  int<lower=1> J;
  vector[N_train] x_train;
  vector[N_train] z_train;
  array[N_train] int<lower=1, upper=J> group_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  vector[N_test] z_test;
  array[N_test] int<lower=1, upper=J> group_test;
  array[N_test] int y_test;
}
transformed data { vector[N_train] log_exposure = 0.1 * z_train; }
parameters { real a; real b; real<lower=0> tau; vector<offset=a, multiplier=tau>[J] u; }
model {
  a ~ normal(0, 2); b ~ normal(0, 1); tau ~ exponential(1); u ~ normal(a, tau);
  target += poisson_log_lupmf(y_train | log_exposure + u[group_train] + b * x_train);
}
generated quantities {
  real rate_ratio = exp(b);
  vector[N_test] log_lik;
  array[N_test] int y_rep;
  for (i in 1:N_test) {
    real eta = 0.1 * z_test[i] + u[group_test[i]] + b * x_test[i];
    log_lik[i] = poisson_log_lpmf(y_test[i] | eta);
    y_rep[i] = poisson_log_rng(fmin(eta, 20));
  }
}
