// grouped, 400 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  int<lower=1> J;
  vector[N_train] x_train;
  array[N_train] int<lower=1, upper=J> group_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  array[N_test] int<lower=1, upper=J> group_test;
  vector[N_test] y_test;
}
parameters { real mu_a; real<lower=0> tau; vector[J] a_raw; real b; real<lower=0> sigma; }
transformed parameters { vector[J] a = mu_a + tau * a_raw; }
model {
  a_raw ~ std_normal(); mu_a ~ normal(0, 5); tau ~ normal(0, 2); b ~ normal(0, 5); sigma ~ exponential(1);
  for (n in 1:N_train) {
    real m = a[group_train[n]] + b * x_train[n];
    y_train[n] ~ normal(m, sigma);
  }
}
generated quantities {
  vector[N_test] log_lik;
  array[N_test] real y_pred;
  for (n in 1:N_test) {
    real m = a[group_test[n]] + b * x_test[n];
    log_lik[n] = normal_lpdf(y_test[n] | m, sigma);
    y_pred[n] = normal_rng(m, sigma);
  }
}
