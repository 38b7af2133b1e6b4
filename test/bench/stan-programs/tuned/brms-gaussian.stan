// grouped, 360 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  int<lower=1> J;
  vector[N_train] x_train;
  vector[N_train] z_train;
  array[N_train] int<lower=1, upper=J> group_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] z_test;
  array[N_test] int<lower=1, upper=J> group_test;
  vector[N_test] y_test;
}
transformed data {
  int K = 3; int Kc = K - 1; int prior_only = 0;
  matrix[N_train, K] X = append_col(rep_vector(1, N_train), append_col(x_train, z_train));
  matrix[N_train, Kc] Xc;
  vector[Kc] means_X;
  for (i in 2:K) { means_X[i - 1] = mean(X[, i]); Xc[, i - 1] = X[, i] - means_X[i - 1]; }
}
parameters { vector[Kc] b; real Intercept; real<lower=0> sigma; vector<lower=0>[1] sd_1; array[1] vector[J] z_1; }
transformed parameters {
  vector[J] r_1_1;
  real lprior = 0;
  r_1_1 = (sd_1[1] * (z_1[1]));
  lprior += student_t_lpdf(Intercept | 3, 0, 2.5);
  lprior += student_t_lpdf(sigma | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
  lprior += student_t_lpdf(sd_1 | 3, 0, 2.5) - 1 * student_t_lccdf(0 | 3, 0, 2.5);
}
model {
  if (!prior_only) {
    vector[N_train] mu = rep_vector(0.0, N_train);
    mu += Intercept;
    for (n in 1:N_train) { mu[n] += r_1_1[group_train[n]]; }
    target += normal_id_glm_lpdf(y_train | Xc, mu, b, sigma);
  }
  target += lprior;
  target += std_normal_lpdf(z_1[1]);
}
generated quantities {
  real b_Intercept = Intercept - dot_product(means_X, b);
  vector[N_test] log_lik;
  for (n in 1:N_test) {
    log_lik[n] = normal_lpdf(y_test[n] | b_Intercept + b[1] * x_test[n] + b[2] * z_test[n] + r_1_1[group_test[n]], sigma);
  }
}
