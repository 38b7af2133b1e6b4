// binary, 800 rows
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
transformed data {
  matrix[N_train, 3] X = append_col(append_col(x_train, z_train), x_train .* z_train);
  matrix[N_test, 3] X_new = append_col(append_col(x_test, z_test), x_test .* z_test);
}
parameters { real alpha; vector[3] beta; }
model { alpha ~ normal(0, 2.5); beta ~ normal(0, 2.5); y_train ~ bernoulli_logit_glm(X, alpha, beta); }
generated quantities {
  vector[N_test] log_lik;
  vector[N_test] p_test = inv_logit(alpha + X_new * beta);
  for (i in 1:N_test) log_lik[i] = bernoulli_logit_lpmf(y_test[i] | alpha + X_new[i] * beta);
}
