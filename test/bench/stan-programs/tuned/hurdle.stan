// inflated, 300 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  array[N_test] int y_test;
}
parameters { real a; real b; real<lower=0, upper=1> theta; }
model {
  a ~ normal(0, 2); b ~ normal(0, 1);
  for (n in 1:N_train) {
    real lambda = exp(a + b * x_train[n]);
    if (y_train[n] == 0) target += log(theta);
    else target += log1m(theta) + poisson_lpmf(y_train[n] | lambda) - log1m_exp(-lambda);
  }
}
generated quantities {
  vector[N_test] log_lik;
  array[N_test] int y_rep;
  for (n in 1:N_test) {
    real lambda = exp(a + b * x_test[n]);
    if (y_test[n] == 0) log_lik[n] = log(theta);
    else log_lik[n] = log1m(theta) + poisson_lpmf(y_test[n] | lambda) - log1m_exp(-lambda);
    if (bernoulli_rng(theta)) {
      y_rep[n] = 0;
    } else {
      int draw = poisson_rng(lambda);
      while (draw == 0) draw = poisson_rng(lambda);
      y_rep[n] = draw;
    }
  }
}
