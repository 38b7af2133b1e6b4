// mixture, 150 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
transformed data { int K = 2; }
parameters { simplex[K] w; ordered[K] mu; real<lower=0> sigma; }
model {
  vector[K] log_w = log(w);
  mu ~ normal(0, 3); sigma ~ lognormal(0, 0.5); w ~ dirichlet(rep_vector(5, K));
  for (n in 1:N_train) {
    vector[K] lps = log_w;
    for (k in 1:K) lps[k] += normal_lpdf(y_train[n] | mu[k], sigma);
    target += log_sum_exp(lps);
  }
}
generated quantities {
  vector[N_test] log_lik;
  array[N_test] real y_rep;
  for (n in 1:N_test) {
    vector[K] lps;
    for (k in 1:K) lps[k] = log(w[k]) + normal_lpdf(y_test[n] | mu[k], sigma);
    log_lik[n] = log_sum_exp(lps);
    int z = categorical_rng(w);
    y_rep[n] = normal_rng(mu[z], sigma);
  }
}
