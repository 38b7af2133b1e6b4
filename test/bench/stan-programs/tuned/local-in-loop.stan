// line, 200 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] y_test;
}
parameters { real alpha; real beta; real<lower=0> sigma; }
model {
  alpha ~ normal(0, 10); beta ~ normal(0, 10); sigma ~ exponential(1);
  y_train ~ normal(alpha + beta * x_train, sigma);
}
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) {
    real mu = alpha + beta * x_test[i];
    log_lik[i] = normal_lpdf(y_test[i] | mu, sigma);
  }
}
