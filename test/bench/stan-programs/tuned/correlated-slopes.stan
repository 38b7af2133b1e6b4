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
parameters { vector[2] gamma; vector<lower=0>[2] tau; cholesky_factor_corr[2] L; matrix[2, J] z; real<lower=0> sigma; }
transformed parameters { matrix[J, 2] u = (diag_pre_multiply(tau, L) * z)'; }
model {
  vector[N_train] mu;
  for (n in 1:N_train) {
    int j = group_train[n];
    mu[n] = gamma[1] + u[j, 1] + (gamma[2] + u[j, 2]) * x_train[n];
  }
  gamma ~ normal(0, 5); tau ~ exponential(1); L ~ lkj_corr_cholesky(2); to_vector(z) ~ std_normal(); sigma ~ exponential(1);
  y_train ~ normal(mu, sigma);
}
generated quantities {
  corr_matrix[2] Omega = multiply_lower_tri_self_transpose(L);
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    int j = group_test[n];
    log_lik[n] = normal_lpdf(y_test[n] | gamma[1] + u[j, 1] + (gamma[2] + u[j, 2]) * x_test[n], sigma);
  }
}
