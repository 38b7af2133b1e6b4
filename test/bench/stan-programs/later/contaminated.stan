// line, 200 rows
functions {
  real contaminated_lpdf(real y, real mu, real sigma, real k, real eps) {
    return log_mix(eps, normal_lpdf(y | mu, k * sigma), normal_lpdf(y | mu, sigma));
  }
  real contaminated_rng(real mu, real sigma, real k, real eps) {
    real s = bernoulli_rng(eps) == 1 ? k * sigma : sigma;
    return normal_rng(mu, s);
  }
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
parameters { real a; real b; real c; real<lower=0> sigma; real<lower=1> k; real<lower=0, upper=0.5> eps; }
model {
  vector[N_train] mu = a + b * x_train + c * z_train;
  a ~ normal(0, 5); b ~ normal(0, 5); c ~ normal(0, 5); sigma ~ exponential(1); k ~ lognormal(1, 0.3); eps ~ beta(2, 10);
  for (n in 1:N_train) target += contaminated_lpdf(y_train[n] | mu[n], sigma, k, eps);
}
generated quantities {
  vector[N_test] log_lik;
  vector[N_test] y_rep;
  for (n in 1:N_test) {
    real mu = a + b * x_test[n] + c * z_test[n];
    log_lik[n] = contaminated_lpdf(y_test[n] | mu, sigma, k, eps);
    y_rep[n] = contaminated_rng(mu, sigma, k, eps);
  }
}
