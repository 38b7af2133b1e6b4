// positive, 600 rows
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
transformed data { vector[N_train] log_y = log(y_train); }
parameters { real a; real b; real c; real<lower=0> s; }
model {
  target += normal_lpdf([a, b, c] | 0, 3) + exponential_lpdf(s | 1);
  target += normal_lpdf(log_y | a + b * x_train + c * z_train, s);
}
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) {
    real m;
    m = a + b * x_test[i] + c * z_test[i];
    log_lik[i] = normal_lpdf(log(y_test[i]) | m, s) - log(y_test[i]);
  }
}
