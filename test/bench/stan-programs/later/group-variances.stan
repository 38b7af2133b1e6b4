// grouped, 360 rows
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
parameters { real mu_a; real b; real<lower=0> tau_a; vector[J] za; real mu_s; real<lower=0> tau_s; vector[J] zs; }
transformed parameters {
  vector[J] a; vector[J] sigma;
  for (j in 1:J) { a[j] = mu_a + tau_a * za[j]; sigma[j] = exp(mu_s + tau_s * zs[j]); }
}
model {
  za ~ normal(0, 1); zs ~ normal(0, 1); mu_a ~ normal(0, 3); b ~ normal(0, 3);
  mu_s ~ normal(0, 1); tau_a ~ exponential(1); tau_s ~ exponential(3);
  for (i in 1:N_train) y_train[i] ~ normal(a[group_train[i]] + b * x_train[i], sigma[group_train[i]]);
}
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) {
    int g = group_test[i];
    real mu_i = a[g] + b * x_test[i];
    real sd_i = sigma[g];
    log_lik[i] = normal_lpdf(y_test[i] | mu_i, sd_i);
  }
}
