// positive, 400 rows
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
parameters { real b0; real b1; real b2; real log_shape; }
transformed parameters { real<lower=0> shape = exp(log_shape); }
model {
  vector[N_train] scale = exp(b0 + b1 * x_train + b2 * z_train) / tgamma(1 + inv(shape));
  b0 ~ normal(0, 2); b1 ~ normal(0, 1); b2 ~ normal(0, 1); log_shape ~ normal(0, 1);
  target += weibull_lpdf(y_train | shape, scale);
}
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) {
    real scale = exp(b0 + b1 * x_test[i] + b2 * z_test[i]) / tgamma(1 + inv(shape));
    log_lik[i] = weibull_lpdf(y_test[i] | shape, scale);
  }
}
