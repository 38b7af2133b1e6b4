// curve, 200 rows
functions {
  matrix basis(vector x, int M, real L) {
    matrix[rows(x), M] out;
    for (m in 1:M) out[, m] = sin(m * pi() * (x + L) / (2 * L)) / sqrt(L);
    return out;
  }
}
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] y_test;
}
transformed data {
  int M = 8;
  real L = 5;
  matrix[N_train, M] PHI = basis(x_train, M, L);
  matrix[N_test, M] PHI_test = basis(x_test, M, L);
}
parameters { real a; real<lower=0> rho; real<lower=0> alpha; vector[M] z; real<lower=0> sigma; }
transformed parameters {
  vector[M] w;
  for (m in 1:M) w[m] = alpha * sqrt(sqrt(2 * pi()) * rho) * exp(-0.25 * square(rho * m * pi() / (2 * L))) * z[m];
}
model {
  a ~ normal(0, 2); rho ~ inv_gamma(5, 5); alpha ~ std_normal(); z ~ std_normal(); sigma ~ exponential(1);
  y_train ~ normal(a + PHI * w, sigma);
}
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | a + dot_product(PHI_test[i], w), sigma);
}
