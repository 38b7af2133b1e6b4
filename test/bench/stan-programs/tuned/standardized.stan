// line, 500 rows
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
  real x_mean = mean(x_train), x_sd = sd(x_train);
  vector[N_train] xs = (x_train - x_mean) / x_sd;
  vector[N_test] xs_test = (x_test - x_mean) / x_sd;
}
parameters { real a; vector[2] b; real<lower=0> sigma; real<lower=2> nu; }
transformed parameters { vector[N_train] mu = a + b[1] * xs + b[2] * z_train; }
model {
  a ~ normal(0, 5); b ~ normal(0, 2); sigma ~ cauchy(0, 2.5); nu ~ gamma(2, 0.1);
  y_train ~ student_t(nu, mu, sigma);
}
generated quantities {
  vector[N_test] log_lik;
  {
    vector[N_test] mu_test = a + b[1] * xs_test + b[2] * z_test;
    for (n in 1:N_test) log_lik[n] = student_t_lpdf(y_test[n] | nu, mu_test[n], sigma);
  }
}
