// binary, 500 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  int<lower=1> J;
  vector[N_train] x_train;
  vector[N_train] z_train;
  array[N_train] int<lower=1, upper=J> group_train;
  array[N_train] int y_train;
  vector[N_test] x_test;
  vector[N_test] z_test;
  array[N_test] int<lower=1, upper=J> group_test;
  array[N_test] int y_test;
}
transformed data { int prior_only = 0; vector[N_train] Z_1_1 = rep_vector(1, N_train); matrix[N_train, 2] Xc = append_col(x_train, z_train); }
parameters { vector[2] b; real Intercept; vector<lower=0>[1] sd_1; array[1] vector[J] z_1; }
transformed parameters {
  vector[J] r_1_1;
  real lprior = 0;
  r_1_1 = (sd_1[1] * (z_1[1]));
  lprior += normal_lpdf(b | 0, 2);
  lprior += student_t_lpdf(Intercept | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
}
model {
  if (!prior_only) {
    vector[N_train] mu = rep_vector(0.0, N_train);
    mu += Intercept;
    for (n in 1:N_train) { mu[n] += r_1_1[group_train[n]] * Z_1_1[n]; }
    target += bernoulli_logit_glm_lpmf(y_train | Xc, mu, b);
  }
  target += lprior;
  target += std_normal_lpdf(z_1[1]);
}
generated quantities {
  real prior_Intercept = student_t_rng(3, 0, 2.5);
  real prior_sd_1 = student_t_rng(3, 0, 2.5);
  vector[N_test] log_lik;
  while (prior_sd_1 < 0) { prior_sd_1 = student_t_rng(3, 0, 2.5); }
  for (n in 1:N_test) {
    log_lik[n] = bernoulli_logit_lpmf(y_test[n] | Intercept + b[1] * x_test[n] + b[2] * z_test[n] + r_1_1[group_test[n]]);
  }
}
