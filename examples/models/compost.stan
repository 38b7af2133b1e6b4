data {
  int<lower=0> N_train, N_test, J;
  array[N_train] int<lower=1, upper=J> Compost_train;
  array[N_test] int<lower=1, upper=J> Compost_test;
  vector[N_train] Light_h_train, Height_cm_train;
  vector[N_test] Light_h_test, Height_cm_test;
}
parameters {
  vector[J] base;  // each compost's height in cm with 12 hours of light
  real per_hour;   // cm for each further hour
  real<lower=0> sigma;
}
model {
  base ~ normal(10, 10);
  per_hour ~ normal(0, 2);
  sigma ~ normal(0, 5);
  Height_cm_train ~ normal(base[Compost_train] + per_hour * (Light_h_train - 12), sigma);
}
generated quantities {
  vector[N_train] mu = base[Compost_train] + per_hour * (Light_h_train - 12);
  vector[N_test] mu_test = base[Compost_test] + per_hour * (Light_h_test - 12);
  array[N_train] real y_rep = normal_rng(mu, sigma);
  array[N_test] real y_pred = normal_rng(mu_test, sigma);
  vector[N_test] log_lik;
  for (i in 1:N_test) log_lik[i] = normal_lpdf(Height_cm_test[i] | mu_test[i], sigma);
}
