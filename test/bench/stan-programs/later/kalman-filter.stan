// series, 150 rows
functions {
  vector one_step(vector y, real rho, real q, real r) {
    int T = num_elements(y);
    vector[T] ll;
    real m = 0;
    real P = 4;
    for (t in 1:T) {
      real S = P + square(r);
      real gain = P / S;
      ll[t] = normal_lpdf(y[t] | m, sqrt(S));
      m = rho * (m + gain * (y[t] - m));
      P = square(rho) * (1 - gain) * P + square(q);
    }
    return ll;
  }
}
data {
  int<lower=0> N_train;
  int<lower=0> N_test;
  vector[N_train] y_train;
  vector[N_test] y_test;
}
parameters { real<lower=0, upper=1> rho; real<lower=0> q; real<lower=0> r; }
model {
  rho ~ beta(3, 2); q ~ lognormal(0, 0.5); r ~ lognormal(-1, 0.5);
  target += sum(one_step(y_train, rho, q, r));
}
generated quantities {
  vector[N_test] log_lik = tail(one_step(append_row(y_train, y_test), rho, q, r), N_test);
}
