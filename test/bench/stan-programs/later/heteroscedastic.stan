// line, 400 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] z_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] z_test;
  vector[N_test] y_test;
}
parameters { real a; real b; real c; real g0; real g1; }
transformed parameters {
  vector[N_train] mu;
  vector<lower=0>[N_train] sigma;
  for (n in 1:N_train) {
    mu[n] = a + b * x_train[n] + c * z_train[n];
    sigma[n] = exp(g0 + g1 * x_train[n]);
  }
}
model { {a, b, c} ~ normal(0, 5); g0 ~ normal(0, 1); g1 ~ normal(0, 0.5); y_train ~ normal(mu, sigma); }
generated quantities {
  array[N_test] real log_lik;
  for (n in 1:N_test) {
    real m = a + b * x_test[n] + c * z_test[n], s = exp(g0 + g1 * x_test[n]);
    log_lik[n] = normal_lpdf(y_test[n] | m, s);
  }
}
