// positive, 300 rows
functions {
  vector mean_of(vector beta, vector x, vector z) { return exp(beta[1] + beta[2] * x + beta[3] * z); }
}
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
parameters { vector[3] beta; real<lower=0> shape; }
model {
  beta ~ normal(0, 2); shape ~ gamma(2, 0.5);
  y_train ~ gamma(shape, shape ./ mean_of(beta, x_train, z_train));
}
generated quantities {
  vector[N_test] mu_test = mean_of(beta, x_test, z_test);
  vector[N_test] log_lik;
  for (i in 1:N_test) {
    real rate = shape / mu_test[i];
    log_lik[i] = gamma_lpdf(y_test[i] | shape, rate);
  }
}
