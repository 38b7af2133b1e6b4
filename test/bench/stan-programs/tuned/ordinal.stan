// ordinal, 350 rows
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
parameters { ordered[2] cutpoints; vector[2] beta; }
model {
  cutpoints ~ normal(0, 3); beta ~ normal(0, 2);
  for (n in 1:N_train) y_train[n] ~ ordered_logistic(beta[1] * x_train[n] + beta[2] * z_train[n], cutpoints);
}
generated quantities {
  vector[N_test] log_lik;
  array[N_test] int y_rep;
  for (n in 1:N_test) {
    real eta = beta[1] * x_test[n] + beta[2] * z_test[n];
    log_lik[n] = ordered_logistic_lpmf(y_test[n] | eta, cutpoints);
    y_rep[n] = ordered_logistic_rng(eta, cutpoints);
  }
}
