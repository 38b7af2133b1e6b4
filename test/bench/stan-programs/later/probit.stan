// binary, 400 rows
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
parameters { real alpha; array[2] real beta; }
model {
  vector[N_train] p = Phi_approx(alpha + beta[1] * x_train + beta[2] * z_train);
  alpha ~ normal(0, 1.5); beta ~ normal(0, 1);
  y_train ~ bernoulli(p);
}
generated quantities {
  vector[N_test] log_lik;
  array[N_test] int<lower=0, upper=1> y_hat;
  for (i in 1:N_test) {
    real p = Phi_approx(alpha + beta[1] * x_test[i] + beta[2] * z_test[i]);
    log_lik[i] = y_test[i] == 1 ? log(p) : log1m(p);
    y_hat[i] = p > 0.5;
  }
}
