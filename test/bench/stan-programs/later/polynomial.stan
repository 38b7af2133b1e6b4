// curve, 300 rows
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] y_test;
}
transformed data {
  int D = 3;
  matrix[N_train, D] P; matrix[N_test, D] P_test;
  for (d in 1:D) { P[:, d] = pow(x_train, d); P_test[:, d] = pow(x_test, d); }
}
parameters { real b0; vector[D] b; real<lower=0> sigma; }
model { b0 ~ normal(0, 5); b ~ normal(0, 2); sigma ~ student_t(3, 0, 1); y_train ~ normal_id_glm(P, b0, b, sigma); }
generated quantities {
  vector[N_test] log_lik;
  real r2;
  for (n in 1:N_test) {
    real mu_n = b0 + P_test[n] * b;
    log_lik[n] = normal_lpdf(y_test[n] | mu_n, sigma);
  }
  {
    vector[N_train] fitted = b0 + P * b;
    r2 = variance(fitted) / (variance(fitted) + square(sigma));
  }
}
