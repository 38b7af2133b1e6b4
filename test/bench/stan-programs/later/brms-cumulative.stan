// ordinal, 300 rows
functions {
  real cumulative_logit_lpmf(int y, real mu, real disc, vector thres) {
    int nthres = num_elements(thres);
    if (y == 1) {
      return log_inv_logit(disc * (thres[1] - mu));
    } else if (y == nthres + 1) {
      return log1m_inv_logit(disc * (thres[nthres] - mu));
    } else {
      return log_inv_logit_diff(disc * (thres[y] - mu), disc * (thres[y - 1] - mu));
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
parameters { real b; ordered[2] Intercept; }
transformed parameters {
  real disc = 1;
  real lprior = 0;
  lprior += student_t_lpdf(Intercept | 3, 0, 2.5);
}
model {
  vector[N_train] mu = rep_vector(0.0, N_train);
  mu += x_train * b;
  for (n in 1:N_train) { target += cumulative_logit_lpmf(y_train[n] | mu[n], disc, Intercept); }
  target += lprior;
}
generated quantities {
  vector[N_test] log_lik;
  for (n in 1:N_test) log_lik[n] = cumulative_logit_lpmf(y_test[n] | b * x_test[n], disc, Intercept);
}
