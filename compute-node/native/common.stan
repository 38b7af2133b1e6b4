// Never run. Its C++ is part of the precompiled header, so that the templates most programs need are ready.
data {
  int<lower=0> N;
  int<lower=1> K;
  real<lower=0> scale;
  vector[N] x;
  vector<lower=0>[N] y;
  matrix[N, K] X;
  array[N] real z;
  array[N] int<lower=0> count;
  array[N] int<lower=0, upper=1> hit;
  array[N] int<lower=1, upper=K> group;
}
transformed data {
  vector[N] standard = (x - mean(x)) / sd(x);
  vector[N] logged = log(y);
}
parameters {
  real a;
  real<lower=0> sigma;
  real<lower=0, upper=1> share;
  vector[K] b;
  vector<lower=0>[K] spread;
  ordered[K] cuts;
  simplex[K] weights;
}
transformed parameters {
  vector[K] effect = a + sigma * b;
  vector[N] mu = a + a * x;
}
model {
  a ~ normal(0, 1);
  a ~ normal(a, sigma);
  a ~ std_normal();
  a ~ student_t(3, 0, 1);
  sigma ~ cauchy(0, 1);
  sigma ~ exponential(1);
  sigma ~ gamma(2, 1);
  sigma ~ lognormal(0, 1);
  share ~ beta(2, 2);
  b ~ std_normal();
  b ~ normal(0, 1);
  b ~ normal(0, sigma);
  b ~ normal(a, sigma);
  spread ~ exponential(1);
  y ~ normal(mu, sigma);
  y ~ normal(a + a * x, sigma);
  y ~ normal(a + X * b, sigma);
  y ~ normal(effect[group] + a * x, sigma);
  y ~ student_t(sigma, a + a * x, sigma);
  y ~ lognormal(a + a * x, sigma);
  count ~ poisson_log(a + a * x);
  count ~ neg_binomial_2_log(a + a * x, sigma);
  hit ~ bernoulli_logit(a + a * x);
  for (n in 1:N) {
    z[n] ~ normal(mu[n] + exp(b[group[n]]) * x[n], sigma);
    target += log_mix(share, normal_lpdf(y[n] | a, sigma), normal_lpdf(y[n] | mu[n], sigma));
  }
}
generated quantities {
  vector[N] log_lik;
  array[N] real y_rep;
  for (n in 1:N) {
    log_lik[n] = normal_lpdf(y[n] | a + X[n] * b, sigma) + student_t_lpdf(y[n] | sigma, a, sigma)
                 + lognormal_lpdf(y[n] | a, sigma) + poisson_log_lpmf(count[n] | a)
                 + neg_binomial_2_log_lpmf(count[n] | a, sigma) + bernoulli_logit_lpmf(hit[n] | a);
    y_rep[n] = normal_rng(a, sigma);
  }
}
