// inflated, 250 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] z_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  vector[N_test] z_test;
  array[N_test] int y_test;
}
parameters { real a; real b; real g0; real g1; real<lower=0> phi; }
model {
  a ~ normal(0, 2); b ~ normal(0, 1); g0 ~ normal(0, 1.5); g1 ~ normal(0, 1); phi ~ gamma(3, 0.2);
  for (n in 1:N_train) {
    real logit_zero = g0 + g1 * z_train[n];
    real counted = bernoulli_logit_lpmf(0 | logit_zero) + neg_binomial_2_log_lpmf(y_train[n] | a + b * x_train[n], phi);
    if (y_train[n] == 0) target += log_sum_exp(bernoulli_logit_lpmf(1 | logit_zero), counted);
    else target += counted;
  }
}
generated quantities {
  vector[N_test] log_lik;
  array[N_test] int y_rep;
  for (n in 1:N_test) {
    real theta = inv_logit(g0 + g1 * z_test[n]);
    real eta = a + b * x_test[n];
    real lp = log1m(theta) + neg_binomial_2_log_lpmf(y_test[n] | eta, phi);
    if (y_test[n] == 0) lp = log_sum_exp(log(theta), lp);
    log_lik[n] = lp;
    y_rep[n] = bernoulli_rng(theta) ? 0 : neg_binomial_2_log_rng(eta, phi);
  }
}
