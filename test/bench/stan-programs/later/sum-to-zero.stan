// grouped, 480 rows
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
parameters { real a; real b; sum_to_zero_vector[J] u; real<lower=0> tau; real<lower=0> sigma; }
model {
  a ~ normal(0, 5); b ~ normal(0, 5); tau ~ normal(0, 2); sigma ~ normal(0, 2);
  u ~ normal(0, tau * sqrt(J / (J - 1.0)));
  y_train ~ normal(a + u[group_train] + b * x_train, sigma);
}
generated quantities {
  real icc = square(tau) / (square(tau) + square(sigma));
  vector[N_test] log_lik;
  array[N_test] real y_new;
  {
    vector[N_test] mu = a + u[group_test] + b * x_test;
    y_new = normal_rng(mu, sigma);
    for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | mu[i], sigma);
  }
}
