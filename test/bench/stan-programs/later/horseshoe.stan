// line, 150 rows
functions {
  matrix features(vector x, vector z) { return append_col(append_col(x, z), append_col(x .* z, square(x))); }
}
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] x_train;
  vector[N_train] z_train;
  vector[N_train] y_train;
  vector[N_test] x_test;
  vector[N_test] z_test;
  vector[N_test] y_test;
}
transformed data {
  int P = 4;
  matrix[N_train, P] X = features(x_train, z_train);
  matrix[N_test, P] X_test = features(x_test, z_test);
}
parameters { real a; vector[P] z; vector<lower=0>[P] lambda; real<lower=0> tau; real<lower=0> c2; real<lower=0> sigma; }
transformed parameters {
  vector[P] beta;
  {
    vector[P] shrunk = sqrt(c2 * square(lambda) ./ (c2 + square(tau) * square(lambda)));
    beta = z .* shrunk * tau;
  }
}
model {
  z ~ std_normal(); lambda ~ student_t(5, 0, 1); tau ~ student_t(5, 0, 1); c2 ~ inv_gamma(2, 8);
  a ~ normal(0, 5); sigma ~ exponential(1);
  y_train ~ normal(a + X * beta, sigma);
}
generated quantities {
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | a + X_test[i] * beta, sigma);
}
