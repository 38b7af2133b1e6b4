// kink, 250 rows
functions {
  real check_loss(real r, real p) {
    if (r < 0) return r * (p - 1);
    else return r * p;
  }
  real asym_laplace_lpdf(real y, real mu, real s, real p) { return log(p * (1 - p)) - log(s) - check_loss((y - mu) / s, p); }
}
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] y_test;
}
parameters { real a; real b; real c; real<lower=0> s; }
model {
  a ~ normal(0, 3); b ~ normal(0, 3); c ~ normal(0, 3); s ~ exponential(1);
  for (n in 1:N_train) y_train[n] ~ asym_laplace(a + b * x_train[n] + c * fmax(x_train[n] - 0.3, 0), s, 0.6);
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    real mu = a + b * x_test[n] + c * fmax(x_test[n] - 0.3, 0);
    log_lik[n] = asym_laplace_lpdf(y_test[n] | mu, s, 0.6);
  }
}
