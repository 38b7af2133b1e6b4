data {
  int<lower=0> N_train, N_test;
  vector[N_train] Light_h_train, Height_cm_train;
  vector[N_test] Light_h_test, Height_cm_test;
}
parameters {
  real base;      // height in cm with 12 hours of light
  real per_hour;  // cm for each further hour
  real<lower=0> sigma;
}
model {
  base ~ normal(10, 10);
  per_hour ~ normal(0, 2);
  sigma ~ normal(0, 5);
  Height_cm_train ~ normal(base + per_hour * (Light_h_train - 12), sigma);
}
generated quantities {
  array[N_train] real y_rep = normal_rng(base + per_hour * (Light_h_train - 12), sigma);
  vector[N_test] log_lik;
  for (i in 1:N_test)
    log_lik[i] = normal_lpdf(Height_cm_test[i] | base + per_hour * (Light_h_test[i] - 12), sigma);
}
