// series, 200 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
parameters { real mu; real<lower=0> omega; real<lower=0, upper=1> alpha; real<lower=0, upper=1 - alpha> beta; }
transformed parameters {
  vector[N_train] h;
  h[1] = variance(y_train);
  for (t in 2:N_train) h[t] = omega + alpha * square(y_train[t - 1] - mu) + beta * h[t - 1];
}
model { mu ~ normal(0, 2); omega ~ normal(0, 1); y_train ~ normal(mu, sqrt(h)); }
generated quantities {
  vector[N_test] log_lik;
  {
    real h_t = h[N_train];
    real last = y_train[N_train];
    for (t in 1:N_test) {
      h_t = omega + alpha * square(last - mu) + beta * h_t;
      log_lik[t] = normal_lpdf(y_test[t] | mu, sqrt(h_t));
      last = y_test[t];
    }
  }
}
