// line, 150 rows
functions {
  real secant_lpdf(real y, real mu, real s) {
    if (s <= 0) reject("s must be positive; found ", s);
    real u = pi() * (y - mu) / (2 * s);
    return -log(s) - log_sum_exp(u, -u);
  }
  void priors_lp(real a, real b, real s) { a ~ normal(0, 5); b ~ normal(0, 5); s ~ exponential(1); }
}
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] y_test;
}
parameters { real a; real b; real<lower=0> s; }
model {
  priors_lp(a, b, s);
  for (n in 1:N_train) y_train[n] ~ secant(a + b * x_train[n], s);
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) log_lik[n] = secant_lpdf(y_test[n] | a + b * x_test[n], s);
}
