// series, 200 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
parameters { real mu; real<lower=-1, upper=1> phi; real<lower=-1, upper=1> theta; real<lower=0> sigma; }
transformed parameters {
  vector[N_train] err;
  err[1] = y_train[1] - mu;
  for (t in 2:N_train) {
    real nu = mu + phi * (y_train[t - 1] - mu) + theta * err[t - 1];
    err[t] = y_train[t] - nu;
  }
}
model { mu ~ normal(0, 2); phi ~ normal(0, 0.5); theta ~ normal(0, 0.5); sigma ~ exponential(1); err ~ normal(0, sigma); }
generated quantities {
  vector[N_test] log_lik;
  {
    real y_prev = y_train[N_train];
    real e_prev = err[N_train];
    for (t in 1:N_test) {
      real nu = mu + phi * (y_prev - mu) + theta * e_prev;
      log_lik[t] = normal_lpdf(y_test[t] | nu, sigma);
      e_prev = y_test[t] - nu;
      y_prev = y_test[t];
    }
  }
}
