// positive, 200 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector<lower=0>[N_train] y_train;
  vector[N_test] x_test;
  vector<lower=0>[N_test] y_test;
}
parameters { real a; real b; real<lower=0> sigma; }
model {
  a ~ normal(1, 1); b ~ normal(0, 1); sigma ~ normal(0, 1) T[0, ];
  for (n in 1:N_train) y_train[n] ~ normal(a + b * x_train[n], sigma) T[0, ];
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    real mu = a + b * x_test[n];
    log_lik[n] = normal_lpdf(y_test[n] | mu, sigma) - normal_lccdf(0 | mu, sigma);
  }
}
