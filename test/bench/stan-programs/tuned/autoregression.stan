// series, 300 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
parameters { real c; real<lower=-1, upper=1> phi; real<lower=0> sigma; }
model {
  c ~ normal(0, 2); sigma ~ exponential(1);
  for (t in 2:N_train) y_train[t] ~ normal(c + phi * y_train[t - 1], sigma);
}
generated quantities {
  vector[N_test] log_lik;
  for (t in 1:N_test) {
    real previous = t == 1 ? y_train[N_train] : y_test[t - 1];
    log_lik[t] = normal_lpdf(y_test[t] | c + phi * previous, sigma);
  }
}
