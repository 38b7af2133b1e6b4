// inflated, 400 rows
functions {
  real zero_inflated_poisson_log_lpmf(int y, real eta, real zi) {
    if (y == 0) {
      return log_sum_exp(bernoulli_lpmf(1 | zi), bernoulli_lpmf(0 | zi) + poisson_log_lpmf(0 | eta));
    } else {
      return bernoulli_lpmf(0 | zi) + poisson_log_lpmf(y | eta);
    }
  }
}
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  array[N_test] int y_test;
}
parameters { real b; real Intercept; real<lower=0, upper=1> zi; }
transformed parameters {
  real lprior = 0;
  lprior += student_t_lpdf(Intercept | 3, 0.7, 2.5);
  lprior += beta_lpdf(zi | 1, 1);
}
model {
  vector[N_train] mu = rep_vector(0.0, N_train);
  mu += Intercept + x_train * b;
  for (n in 1:N_train) { target += zero_inflated_poisson_log_lpmf(y_train[n] | mu[n], zi); }
  target += lprior;
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) log_lik[n] = zero_inflated_poisson_log_lpmf(y_test[n] | Intercept + b * x_test[n], zi);
}
