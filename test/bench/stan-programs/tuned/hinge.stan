// kink, 200 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] y_test;
}
parameters { real a; real b1; real b2; real<lower=-1, upper=1> knot; real<lower=0> sigma; }
model {
  a ~ normal(0, 3); b1 ~ normal(0, 3); b2 ~ normal(0, 3); sigma ~ exponential(1);
  for (n in 1:N_train) {
    real mu = a + b1 * x_train[n];
    if (x_train[n] > knot) mu += b2 * (x_train[n] - knot);
    y_train[n] ~ normal(mu, sigma);
  }
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    real mu = a + b1 * x_test[n] + (x_test[n] > knot ? b2 * (x_test[n] - knot) : 0);
    log_lik[n] = normal_lpdf(y_test[n] | mu, sigma);
  }
}
