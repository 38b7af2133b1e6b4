// binary, 600 rows
functions {
  real partial_sum_lpmf(array[] int y, int start, int end, vector x, vector z, vector beta) {
    return bernoulli_logit_lupmf(y | beta[1] + beta[2] * x[start:end] + beta[3] * z[start:end]);
  }
}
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
parameters { vector[3] beta; }
model {
  int grainsize = 1;
  beta ~ normal(0, 2);
  target += reduce_sum(partial_sum_lupmf, y_train, grainsize, x_train, z_train, beta);
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) log_lik[n] = bernoulli_logit_lpmf(y_test[n] | beta[1] + beta[2] * x_test[n] + beta[3] * z_test[n]);
}
