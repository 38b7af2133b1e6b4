// proportion, 250 rows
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
parameters { vector[3] b; real<lower=0> phi; }
transformed parameters {
  vector<lower=0, upper=1>[N_train] mu = inv_logit(b[1] + b[2] * x_train + b[3] * z_train);
}
model { b ~ normal(0, 2); phi ~ gamma(2, 0.1); y_train ~ beta(mu * phi, (1 - mu) * phi); }
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) {
    real m = inv_logit(b[1] + b[2] * x_test[i] + b[3] * z_test[i]);
    log_lik[i] = beta_lpdf(y_test[i] | m * phi, (1 - m) * phi);
  }
}
