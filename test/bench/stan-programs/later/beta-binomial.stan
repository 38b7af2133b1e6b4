// trials, 250 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  array[N_test] int y_test;
}
transformed data { array[N_train] int trials = rep_array(5, N_train); }
parameters { real a; real b; real<lower=0> kappa; }
model {
  vector[N_train] p = inv_logit(a + b * x_train);
  a ~ normal(0, 2); b ~ normal(0, 2); kappa ~ gamma(2, 0.1);
  y_train ~ beta_binomial(trials, p * kappa, (1 - p) * kappa);
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    real p = inv_logit(a + b * x_test[n]);
    real shape1 = p * kappa;
    real shape2 = (1 - p) * kappa;
    log_lik[n] = beta_binomial_lpmf(y_test[n] | 5, shape1, shape2);
  }
}
