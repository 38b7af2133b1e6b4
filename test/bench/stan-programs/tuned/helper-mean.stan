// curve, 120 rows
functions {
  vector curve(vector x, real top, real rate, real mid) {
    int n = rows(x);
    vector[n] out;
    for (i in 1:n) out[i] = top / (1 + exp(-rate * (x[i] - mid)));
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
parameters { real<lower=0> top; real<lower=0> rate; real mid; real<lower=0> sigma; }
model {
  top ~ lognormal(1, 0.5); rate ~ lognormal(0, 1); mid ~ normal(0, 1); sigma ~ exponential(1);
  y_train ~ normal(curve(x_train, top, rate, mid), sigma);
}
generated quantities {
  vector[N_test] mu_test = curve(x_test, top, rate, mid);
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(y_test[i] | mu_test[i], sigma);
}
