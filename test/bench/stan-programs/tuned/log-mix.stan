// mixture, 200 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
parameters { ordered[2] mu; vector<lower=0>[2] sigma; real<lower=0, upper=1> theta; }
model {
  mu ~ normal(0, 3); sigma ~ lognormal(0, 0.5); theta ~ beta(5, 5);
  for (n in 1:N_train)
    target += log_mix(theta, normal_lpdf(y_train[n] | mu[1], sigma[1]), normal_lpdf(y_train[n] | mu[2], sigma[2]));
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    real lp1 = normal_lpdf(y_test[n] | mu[1], sigma[1]);
    real lp2 = normal_lpdf(y_test[n] | mu[2], sigma[2]);
    log_lik[n] = log_mix(theta, lp1, lp2);
  }
}
