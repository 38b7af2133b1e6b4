// count, 250 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  int<lower=1> J;
  vector[N_train] x_train;
  array[N_train] int<lower=1, upper=J> group_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  array[N_test] int<lower=1, upper=J> group_test;
  array[N_test] int y_test;
}
parameters { real a; real b; real<lower=0> tau; vector<multiplier=tau>[J] u; real<lower=0> inv_phi; }
transformed parameters { real phi = 1 / square(inv_phi); }
model {
  vector[N_train] eta;
  for (n in 1:N_train) eta[n] = a + b * x_train[n] + u[group_train[n]];
  a ~ normal(0, 3); b ~ normal(0, 1); tau ~ exponential(2); u ~ normal(0, tau); inv_phi ~ normal(0, 1);
  y_train ~ neg_binomial_2_log(eta, phi);
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    real eta = a + b * x_test[n] + u[group_test[n]];
    log_lik[n] = neg_binomial_2_log_lpmf(y_test[n] | eta, phi);
  }
}
