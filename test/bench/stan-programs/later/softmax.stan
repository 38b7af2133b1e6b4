// ordinal, 300 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  array[N_test] int y_test;
}
transformed data { int K = 3; }
parameters { vector[K - 1] a_raw; vector[K - 1] b_raw; }
transformed parameters { vector[K] a = append_row(0, a_raw); vector[K] b = append_row(0, b_raw); }
model {
  a_raw ~ normal(0, 3); b_raw ~ normal(0, 3);
  for (n in 1:N_train) y_train[n] ~ categorical_logit(a + b * x_train[n]);
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    vector[K] log_p = log_softmax(a + b * x_test[n]);
    log_lik[n] = log_p[y_test[n]];
  }
}
