// Programs on which stanli must agree with CmdStan. All of them follow DATA_BLOCK.

export const DATA_BLOCK = `data {
  int N; int K; vector[N] x; vector[N] y; vector<lower=0>[N] w; matrix[N, K] X;
  array[N] int count; array[N] int hit; array[N] int<lower=1, upper=K> group; array[N] real times;
}`;

export const DATA = {
  N: 6,
  K: 3,
  x: [-1.2, 0.4, 0.9, 0, 2.1, -0.3],
  y: [0.3, -1.1, 2.4, 0.8, 1.7, -0.6],
  w: [0.5, 1.9, 0.2, 3.1, 1, 0.7],
  X: [
    [1, 0.2, -1],
    [0.3, -0.7, 0.5],
    [-1.4, 1.1, 0],
    [0.6, 0.9, 1.3],
    [0, -0.2, -0.8],
    [2, 0.4, 0.1],
  ],
  count: [0, 3, 1, 0, 7, 2],
  hit: [0, 1, 1, 0, 1, 0],
  group: [1, 3, 2, 2, 1, 3],
  times: [0.2, 0.5, 1, 1.4, 2, 3],
};

const AB = "parameters { real a; real b; real<lower=0> s; }";
const DECAY = "vector rate(real t, vector u, real k, real m) { return [-k * u[1] + m * u[2], -u[2] * u[1]]'; }";
const ode = (call) => ({
  functions: DECAY,
  tolerance: 1e-5,
  code: `parameters { real<lower=0.1, upper=2> k; real<lower=0.1, upper=1> m; vector<lower=0.5, upper=2>[2] start; }
    transformed parameters { array[N] vector[2] u = ${call}; }
    model { w ~ normal(u[:, 1], 1); }`,
});

export const MODELS = {
  regression: `${AB} model { y ~ normal(a + b * x, s); }
    generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[n] = normal_lpdf(y[n] | a + b * x[n], s); }`,
  loop: `${AB} model { for (n in 1:N) { real mu = a + b * x[n]; y[n] ~ student_t(4, mu, s * w[n]); } }`,
  hierarchy: `parameters { real a; real<lower=0> tau; vector[K] z; vector[K] b; }
    transformed parameters { vector[K] u = a + tau * z; }
    model { z ~ std_normal(); tau ~ cauchy(0, 2); count ~ poisson_log(u[group] + X * b); }`,
  "correlated slopes": `parameters { cholesky_factor_corr[2] L; vector<lower=0>[2] tau; matrix[2, K] z; }
    transformed parameters { matrix[K, 2] u = (diag_pre_multiply(tau, L) * z)'; }
    model { L ~ lkj_corr_cholesky(2); to_vector(z) ~ std_normal(); y ~ normal(u[group, 1] + u[group, 2] .* x, 1); }
    generated quantities { matrix[2, 2] R = multiply_lower_tri_self_transpose(L); }`,
  horseshoe: `parameters { vector[K] z; vector<lower=0>[K] l; real<lower=0> t; real<lower=0> c; }
    model { vector[K] shrunk = sqrt(c * square(l) ./ (c + t ^ 2 * square(l)));
      l ~ student_t(1, 0, 1); c ~ inv_gamma(2, 8); hit ~ bernoulli_logit(X * (z .* shrunk * t)); }`,
  glms: `parameters { real a; vector[K] b; real<lower=0> s; ordered[2] c; matrix[K, 3] B; }
    model { y ~ normal_id_glm(X, a, b, s); hit ~ bernoulli_logit_glm(X, a, b); count ~ poisson_log_glm(X, a, b);
      count ~ neg_binomial_2_log_glm(X, a, b, s); group ~ ordered_logistic_glm(X, b, c);
      group ~ categorical_logit_glm(X, b, B); count ~ binomial_logit_glm(rep_array(9, N), X, a, b); }`,
  bounds: `parameters { real<upper=1> a; real<lower=a, upper=a + 2> b; vector<lower=x, upper=x + w>[N] v;
      real<offset=a, multiplier=2> c; vector<multiplier=w>[N] d; array[2] row_vector<lower=0>[2] e; }
    model { [a, b, c] ~ std_normal(); v ~ normal(d, 1); e[2] ~ exponential(e[1]); }`,
  "constrained vectors": `parameters { simplex[K] p; ordered[K] o; positive_ordered[K] q; unit_vector[K] u;
      sum_to_zero_vector[K] z; array[2] simplex[2] rows; }
    model { p ~ dirichlet(q); o ~ normal(u + z, 1); rows[1] ~ dirichlet(rows[2] + 1); }`,
  "constrained matrices": `parameters { cov_matrix[2] S; corr_matrix[K] R; cholesky_factor_cov[K, 2] L; }
    model { S ~ inv_wishart(4, identity_matrix(2)); R ~ lkj_corr(2); to_vector(L) ~ std_normal(); }`,
  "stochastic matrices": `parameters { row_stochastic_matrix[2, K] P; column_stochastic_matrix[K, 2] Q; }
    model { target += sum(log(P * Q)); }`,
  "sum-to-zero matrix": `parameters { sum_to_zero_matrix[2, K] Z; } model { to_vector(Z) ~ normal(x, 1); }`,
  "array order": `parameters { array[2, 3] vector[2] v; array[2] matrix[2, 3] m; }
    model { for (i in 1:2) for (j in 1:3) v[i, j] ~ normal(m[i][:, j] * i, j); }
    generated quantities { array[3] vector[2] second = v[2]; matrix[3, 2] flipped = m[1]'; }`,
  "empty containers": `parameters { vector[0] none; real a; array[0] real<lower=0> nothing; }
    model { none ~ normal(0, 1); a ~ normal(sum(none) + sum(nothing), 1); for (n in 1:0) target += a; }
    generated quantities { vector[0] empty; real after = a + size(x[2:1]); }`,
  truncation: `${AB} model { s ~ normal(a, 2) T[0, ]; for (n in 1:N) y[n] ~ normal(a + b * x[n], s + 1) T[-2, 3]; }`,
  "vector truncation": `${AB} model { y ~ logistic(a + b * x, s) T[, 4]; w ~ lognormal(a, s + 1) T[0.1, 5]; }`,
  "discrete truncation": `${AB} model { for (n in 1:N) if (count[n] > 0) count[n] ~ poisson(s) T[1, 10]; }`,
  "outside truncation": `${AB} model { a ~ normal(0, 1) T[0, ]; b ~ uniform(-1, 1); }`,
  censoring: `${AB} model { for (n in 1:N)
      target += hit[n] ? weibull_lpdf(w[n] | s, exp(a + b * x[n])) : weibull_lccdf(w[n] | s, exp(a + b * x[n])); }`,
  mixture: `parameters { simplex[K] p; ordered[K] mu; vector<lower=0>[K] s; }
    model { for (n in 1:N) { vector[K] lp = log(p);
      for (k in 1:K) lp[k] += normal_lpdf(y[n] | mu[k], s[k]); target += log_sum_exp(lp); } }`,
  "zero inflation": `parameters { real<lower=0, upper=1> p; real a; }
    model { for (n in 1:N) { if (count[n] == 0) target += log_mix(p, 0, poisson_log_lpmf(0 | a));
      else target += log1m(p) + poisson_log_lpmf(count[n] | a); } }`,
  hurdle: `${AB} model { for (n in 1:N) { (count[n] == 0) ~ bernoulli_logit(b);
      if (count[n] > 0) target += neg_binomial_2_lpmf(count[n] | exp(a), s) - neg_binomial_2_lccdf(0 | exp(a), s); } }`,
  "change point": `${AB} transformed parameters { vector[N] lp = rep_vector(-log(N), N);
      for (c in 1:N) for (n in 1:N) lp[c] += poisson_log_lpmf(count[n] | n < c ? a : b); }
    model { target += log_sum_exp(lp); } generated quantities { int at = categorical_logit_rng(lp); }`,
  "Gaussian process": `${AB} model {
      matrix[N, N] S = add_diag(gp_exp_quad_cov(times, exp(a), exp(b)), s);
      y ~ multi_normal_cholesky(rep_vector(0, N), cholesky_decompose(S)); }
    generated quantities { vector[N] f = mdivide_left_spd(add_diag(gp_exp_quad_cov(times, exp(a), exp(b)), s), y); }`,
  "other kernels": `${AB} model { y ~ multi_normal(x, add_diag(gp_matern32_cov(times, s, exp(a))
      + gp_matern52_cov(times, 1.0, exp(b)) + gp_exponential_cov(times, s, 2.0), 0.5)); }`,
  "periodic kernel": `${AB} model { y ~ multi_normal(x, add_diag(gp_periodic_cov(times, s, exp(a), exp(b)), 0.5)); }`,
  "forward algorithm": `parameters { array[2] simplex[2] T; ordered[2] mu; }
    model { vector[2] f = [log(0.5), log(0.5)]';
      for (n in 1:N) { vector[2] next;
        for (k in 1:2) next[k] = log_sum_exp(f + log(to_vector(T[:, k]))) + normal_lpdf(y[n] | mu[k], 1);
        f = next; }
      target += log_sum_exp(f); }
    generated quantities { array[N] int state;
      for (n in 1:N) { real best = negative_infinity();
        for (k in 1:2) if (-abs(y[n] - mu[k]) > best) { best = -abs(y[n] - mu[k]); state[n] = k; } } }`,
  "built-in HMM": `parameters { simplex[2] p; simplex[2] q; vector[2] mu; }
    model { matrix[2, N] seen; for (n in 1:N) for (k in 1:2) seen[k, n] = normal_lpdf(y[n] | mu[k], 1);
      target += hmm_marginal(seen, [p', q'], p); }`,
  ARMA: `${AB} model { vector[N] e; e[1] = y[1]; for (n in 2:N) e[n] = y[n] - a * y[n - 1] - b * e[n - 1];
      e ~ normal(0, s); }`,
  volatility: `parameters { real<lower=-1, upper=1> phi; real<lower=0> s; vector[N] z; }
    transformed parameters { vector[N] h = z * s; h[1] /= sqrt(1 - phi * phi); for (n in 2:N) h[n] += phi * h[n - 1]; }
    model { z ~ std_normal(); y ~ normal(0, exp(h / 2)); }`,
  "Kalman filter": `${AB} model { vector[2] m = [a, b]'; matrix[2, 2] P = identity_matrix(2);
      matrix[2, 2] F = [[1, 1], [0, 0.9]];
      for (n in 1:N) { real v = P[1, 1] + s; vector[2] g = P[:, 1] / v; y[n] ~ normal(m[1], sqrt(v));
        m = F * (m + g * (y[n] - m[1])); P = quad_form(P - g * g' * v, F') + diag_matrix([0.1, 0.1]'); } }`,
  ordinal: `parameters { ordered[2] c; real b; }
    model { group ~ ordered_logistic(b * x, c); for (n in 1:N) group[n] ~ ordered_probit(b * y[n], c); }
    generated quantities { real g = ordered_logistic_lpmf(2 | b, c); real h = ordered_probit_lpmf(3 | b, c); }`,
  "draws that stanli lacks": `parameters { ordered[2] c; real b; }
    generated quantities { array[N] int g, h; vector[N] p, q;
      for (n in 1:N) { g[n] = ordered_logistic_rng(b * x[n], c); h[n] = ordered_probit_rng(b * x[n], c);
        p[n] = beta_proportion_rng(inv_logit(b), 5 * w[n]); q[n] = skew_normal_rng(b, w[n], x[n]); } }`,
  "drawn choices": {
    functions: "real wide_rng(real m, real p) { real t = bernoulli_rng(p) == 1 ? 3 * m : m; return normal_rng(t, 1); }",
    code: `${AB} generated quantities { array[N] int k; vector[N] v; real u = normal_rng(a, 1) > 0 ? 1 : s;
      for (n in 1:N) { k[n] = bernoulli_rng(inv_logit(a)) ? 0 : bernoulli_rng(0.3) ? n : poisson_log_rng(b * x[n]);
        v[n] = wide_rng(b * x[n], inv_logit(a)); v[n] += bernoulli_rng(0.5) ? log_mix(0.3, a, b) : s; } }`,
  },
  categories: `parameters { matrix[K, K] B; }
    model { for (n in 1:N) group[n] ~ categorical_logit(B * X[n]'); group ~ categorical(softmax(B[1]'));
      count[1:K] ~ multinomial(softmax(B[:, 2])); count[4:6] ~ multinomial_logit(B[:, 3]);
      count[1:K] ~ dirichlet_multinomial(exp(B[:, 1])); }
    generated quantities { int g = categorical_rng(softmax(B[1]')); vector[K] p = dirichlet_rng(exp(B[2]')); }`,
  multivariate: `parameters { vector[2] m; cov_matrix[2] S; }
    model { {x[1:2], y[1:2]} ~ multi_normal(m, S); w[1:2] ~ multi_student_t(4, m, S);
      y[3:4] ~ multi_normal_prec(m, S); S ~ wishart(3, identity_matrix(2)); }
    generated quantities { vector[2] u = multi_normal_rng(m, S);
      vector[2] v = multi_normal_cholesky_rng(m, cholesky_decompose(S)); }`,
  "ODE rk45": ode("ode_rk45(rate, start, 0, times, k, m)"),
  "ODE bdf": ode("ode_bdf_tol(rate, start, 0, times, 1e-8, 1e-8, 10000, k, m)"),
  "ODE with tolerances": ode("ode_rk45_tol(rate, start, 0, times, 1e-8, 1e-8, 10000, k, m)"),
  "ODE adams": ode("ode_adams(rate, start, 0, times, k, m)"),
  "ODE ckrk": ode("ode_ckrk(rate, start, 0, times, k, m)"),
  integral: {
    functions: "real f(real t, real tc, array[] real p, array[] real r, array[] int i) { return exp(-p[1] * t * t); }",
    tolerance: 1e-6,
    code: `${AB} model { target += log(integrate_1d(f, 0, 1, {s}, {0.0}, {0})); }`,
  },
  "root finding": {
    functions: "vector f(vector u, real s) { return [u[1] ^ 3 + u[1] - s]'; }",
    tolerance: 1e-5,
    code: `${AB} model { a ~ normal(solve_newton(f, [1]', s)[1], 1); }`,
  },
  "user densities": {
    functions: `real bump_lpdf(real v, real m) { return normal_lupdf(v | m, 2) - abs(v); }
      real bump_lcdf(real v, real m) { return normal_lcdf(v | m, 2); }
      real bump_lccdf(real v, real m) { return normal_lccdf(v | m, 2); }
      real bump_rng(real m) { return m + exponential_rng(1) * (bernoulli_rng(0.5) ? 1 : -1); }
      void shrink_lp(real v) { v ~ normal(0, 3); target += -v ^ 4; }`,
    code: `${AB} model { a ~ bump(b) T[-9, ]; target += bump_lpdf(s | a); shrink_lp(b); }
      generated quantities { real r = bump_rng(a); real d = bump_lpdf(r | b); }`,
  },
  "early return": {
    functions: "real first_above(vector v, real t) { for (u in v) if (u > t) return u * t; return -t; }",
    code: `${AB} model { target += first_above(y, a); }`,
  },
  "overloads and copies": {
    functions: `real pick(real v) { return v; } real pick(int v) { return 10 * v; }
      vector bumped(vector v) { vector[rows(v)] u = v; u[1] += 1; return u; }`,
    code: `${AB} model { vector[N] v = a * x; target += pick(K) * pick(b);
      target += dot_product(bumped(v), v) + v[1]; }`,
  },
  recursion: {
    functions: "real power(real v, int n) { return n == 0 ? 1 : v * power(v, n - 1); }",
    code: `${AB} model { target += power(a, K); }`,
  },
  "Jacobian statements": {
    functions: "real positive_jacobian(real v) { jacobian += v; return exp(v); }",
    code: `${AB} transformed parameters { real e = positive_jacobian(a); jacobian += b; } model { e ~ gamma(2, s); }`,
  },
  reduce_sum: {
    functions: `real part(array[] int c, int from, int to, vector x, real a) {
      return poisson_log_lpmf(c | a * x[from:to]); }`,
    code: `${AB} model { target += reduce_sum(part, count, 1, x, a) + reduce_sum_static(part, count, 2, y, b); }`,
  },
  branches: `${AB} model { for (n in 1:N) { real r = y[n] - a;
      if (abs(r) < s && b > 0) target += -r * r; else if (r > 0 || b < -1) target += -s * r; else continue;
      if (r > 2) break; } }`,
  "while loop": `${AB} model { real v = s + 3; int steps = 0; while (v > 1) { v /= 2; steps += 1; } a ~ normal(v, steps); }`,
  aliasing: `${AB} transformed parameters { vector[N] v = a * x + y; v[2:N] = v[1:(N - 1)]; v[group] = v;
      v = reverse(v) + v[1]; matrix[K, K] m = X[1:K] * b; m = m'; m[1] = m[:, 2]'; m[2, :] *= m[2, 1]; }
    model { target += dot_product(v, w) + sum(m .* X[4:6]); }`,
  "repeated indices": `parameters { vector[K] u; } model { vector[K] total = rep_vector(0, K);
      for (n in 1:N) total[group[n]] += u[group[n]] * total[group[N + 1 - n]] + x[n]; total ~ std_normal(); }`,
  "integer arithmetic": `transformed data { array[5] int k = {-7 %/% 2, -7 % 3, choose(N, K), abs(-K), -K * K}; }
    ${AB} model { a ~ normal(sum(k), 2 ^ -1); }
    generated quantities { array[5] int same = k; int c = poisson_rng(s + 3); int half = -c %/% 2; int rest = -c % 3;
      real ratio = c * 1.0 / K; real power = -2 ^ 2; int truth = !(a > 0) + (b <= a) + (c != 2); }`,
  "transformed data": `transformed data { vector[N] z = (x - mean(x)) / sd(x); real noise = normal_rng(0, 1);
      matrix[N, K] Q = X .* X; matrix[K, K] R = cholesky_decompose(X' * X); array[N] int order = sort_indices_asc(y);
      int ones = 0; for (h in hit) ones += h; }
    parameters { vector[K] b; vector[ones] extra; }
    model { y[order] ~ normal(Q * b + z + noise, 1); extra ~ normal(R * b, 1); }`,
  "QR decomposition": `transformed data { matrix[N, K] Q = qr_thin_Q(X); }
    parameters { vector[K] b; } model { y ~ normal(Q * b, 1); }`,
  "target()": `${AB} model { a ~ normal(0, s); target += -0.1 * square(target()); }`,
  "unassigned values": `${AB} model { a ~ normal(0, s); } generated quantities { real r; vector[2] v; v[2] = a; }`,
  "unassigned integer": `${AB} model { a ~ normal(0, s); } generated quantities { array[2] int k; k[1] = 1; }`,
  infinities: `${AB} model { target += log_sum_exp(negative_infinity(), a) + fmin(b, positive_infinity()); }
    generated quantities { real low = log(0.0 * s); real none = sqrt(-s); int odd = is_nan(none) + 2 * is_inf(low);
      real impossible = poisson_lpmf(3 | 0 * s); real outside = uniform_lpdf(5 | 0, inv_logit(a)); }`,
  print: `${AB} model { print("a is ", a); a ~ normal(b, s); } generated quantities { print(x, s); }`,
  "sparse product": `parameters { vector[K] u; }
    model { y[1:2] ~ normal(csr_matrix_times_vector(2, K, w[1:3], {1, 3, 2}, {1, 3, 4}, u), 1); }`,
  reject: `${AB} model { if (a > 0) reject("a is ", a); b ~ normal(a, s); }`,
  "reject in generated quantities": `${AB} generated quantities { if (b > 0) reject("b is ", b); real c = b; }`,
  fatal_error: `${AB} model { if (a > 0) fatal_error("a is ", a); }`,
  "bad argument": `${AB} model { y ~ normal(0, a); }`,
  "bad argument, unused": `${AB} model { real unused = normal_lpdf(0 | 0, a); b ~ normal(0, s); }`,
  "bad data argument": `${AB} model { a ~ normal(0, 1); x ~ exponential(2); }`,
  "bad count": `${AB} model { count ~ bernoulli_logit(a); }`,
  "densities in logs": `${AB} model { s ~ weibull(2, 1); w ~ weibull(s, exp(a + b * x)); times ~ frechet(s, exp(a));
      w ~ loglogistic(exp(b * x), s); target += weibull_lccdf(times | s, exp(b * x));
      target += frechet_lpdf(w | s, exp(a * x)); target += loglogistic_lpdf(times | exp(a), s); }`,
  "densities in logs, bad shape": `${AB} model { target += weibull_lccdf(w | a, exp(b * x)); s ~ exponential(1); }`,
  "densities in logs, bad scale": `${AB} model { w ~ weibull(s, b + 0.1 * x); a ~ std_normal(); }`,
  "densities in logs, in a branch": `${AB} model { if (a > 0) w ~ weibull(2, s); b ~ std_normal(); }`,
  "densities in logs, other types": `${AB} model { w' ~ weibull(exp(a * x), s); b ~ std_normal(); }`,
  "broken bound": `${AB} transformed parameters { real<lower=0> c = a; } model { b ~ normal(c, s); }`,
  "broken simplex": `${AB} generated quantities { simplex[2] p = [0.5, a > 0 ? 0.5 : 0.6]'; }`,
  "broken generated bound": `${AB} generated quantities { int<lower=0, upper=1> k = 2 * (a > 0); }`,
  "undefined transformed parameter": `${AB} transformed parameters { vector[2] v; v[1] = a; } model { v[1] ~ normal(0, s); }`,
  "not positive definite": `${AB} model { y[1:2] ~ multi_normal(x[1:2], [[1, a], [a, 1]]); }`,
  "index past the end": `${AB} model { for (n in 1:N) target += a * y[n + 1]; }`,
  "index zero": `parameters { vector[K] u; } model { y ~ normal(u[hit], 1); }`,
  "index from a parameter": `${AB} model { target += b * y[a > 0 ? N + 1 : 1]; }`,
  "random index": `${AB} generated quantities { real v = y[a > 0 ? N + 1 + poisson_rng(1) : 1 + bernoulli_rng(0.5)]; }`,
  "unused bad index": `${AB} model { real unused = y[N + 1]; a ~ normal(0, s); }`,
  "assignment past the end": `${AB} model { vector[K] v; for (n in 1:N) v[n] = a; target += v[1]; }`,
  "mismatched sum": `parameters { vector[K] u; } model { target += sum(u + x); }`,
  "mismatched density": `parameters { vector[K] u; } model { y ~ normal(u, 1); }`,
  "mismatched single": `parameters { vector[1] u; } model { y ~ normal(u, 1); }`,
  "mismatched slice": `parameters { vector[K] u; } model { y ~ normal(u[1:1], 1); }`,
  "overwritten value": `${AB} model { real v = normal_lpdf(0 | 0, a); v = b; v ~ normal(0, s); }`,
  "value times zero": `${AB} model { target += 0 * normal_lpdf(0 | 0, a) + 0 * log(b); s ~ exponential(1); }`,
  "untaken branch": `${AB} model { target += a > 0 ? normal_lpdf(b | 0, a) + sqrt(a) : log(-a) * y[1]; s ~ exponential(1); }
    generated quantities { real r = a > 0 ? normal_rng(0, a) : exponential_rng(-a); real after = std_normal_rng(); }`,
  "vector draws": `${AB} generated quantities { array[N] real r = normal_rng(a + b * x, s);
      array[N] int c = poisson_log_rng(a * x); array[N] int h = bernoulli_logit_rng(b * x);
      array[N] real t = student_t_rng(3, x, s * w); real twice = normal_rng(a, s) - normal_rng(a, s); }`,
  "draws for no rows": `${AB} generated quantities { array[0] real r = normal_rng(a + b * x[2:1], s);
      real after = normal_rng(a, s); }`,
  "mismatched assignment": `${AB} transformed parameters { vector[K] v = a * x; } model { v ~ normal(0, s); }`,
  "mismatched local": `${AB} model { vector[K] v = a * x; v ~ normal(0, s); }`,
  "mismatched product": `parameters { vector[N] u; } model { y ~ normal(X * u, 1); }`,
  "one value in a loop": `${AB} model { for (n in 1:N) y[n:n] ~ normal(a + b * x[n:n], s); }`,
  "ragged groups": `${AB} model { int at = 1;
      for (k in 1:K) { segment(y, at, k) ~ normal(a + b * segment(x, at, k), s); at += k; } }`,
  "sizes in a branch not taken": `${AB} generated quantities { vector[N] r;
      for (n in 1:N) r[n] = n > 2 && a > 0 ? normal_lpdf(y[(n - 2):n] | x[(n - 2):n], s) : 0; }`,
  "size of a product": `parameters { vector[K] u; } model { if (size(X * u) == N) u ~ std_normal(); }`,
  "size of a product, in a function": {
    functions: "real total(vector v) { if (rows(v) > 3) return sum(v); return 0; }",
    code: "parameters { vector[K] u; } model { target += total(X * u); }",
  },
  "one value stored at every turn": `parameters { real a; vector[N] z; }
    model { vector[N] v = z; for (n in 2:N) v[n] = a / (1.0 + square(a)) / 3.0; target += dot_product(v, w); }`,
  "density of a slice at every turn": `parameters { real a; vector[N] z; }
    model { for (n in 1:N) target += y[n] * cauchy_lpdf(z[2:4] | a, 2); }`,
  "one density at every turn, in a branch": `${AB} model { if (a > 0) for (n in 1:N) target += normal_lpdf(b | 0, s); }`,
  "one density at every turn, in a function in a branch": {
    functions: "void term_lp(real b, real s) { b ~ normal(0, s); }",
    code: `${AB} model { if (s > 0) for (n in 1:N) term_lp(b, s); }`,
  },
  "constant changed in a branch": `${AB} model { real r = 1; if (a > 0) r = b; if (r == 1) target += s; }`,
  "index changed in a branch": `${AB} model { array[2] int k = {1, 1}; if (a > 0) k[1] = 2; target += b * y[k[1]]; }`,
  "generated constant changed in a branch": `${AB} generated quantities { vector[K] q = rep_vector(0.2, K);
      if (a > 0) q[1] = b; real first = a * q[1]; }`,
  "generated constant changed beside a branch": `${AB} generated quantities { real total = b; vector[N] v = x;
      { v[1] = a; if (s < 1) total += a; } for (n in 1:N) v[n] += a; }`,
  tuples: `parameters { tuple(real, real<lower=0>) t; } model { y ~ normal(t.1, t.2); }`,
  "complex numbers": `${AB} model { target += -abs(to_complex(a, b) ^ 2); }`,
};
