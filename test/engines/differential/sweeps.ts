// Programs that call many library functions each. Only a function that some program here checks is left to stanli.

const PARAMETERS = `parameters { real a; real b; real<lower=0.5, upper=3> s; real<lower=0.5, upper=3> t;
  real<lower=0.1, upper=0.9> p; vector[K] u; vector<lower=0.5, upper=3>[K] v; matrix[K, K] A; cov_matrix[K] S; }`;

/** Each term counts in the density, and is a generated quantity too. */
function sweep(terms, { statements = [], draws = [] } = {}) {
  const generated = [...terms, ...draws];
  return `${PARAMETERS}
    model { ${terms.map((term) => `target += ${term};`).join("\n")} ${statements.join("\n")} }
    generated quantities { ${generated.map((term, i) => `real q${i} = ${term};`).join("\n")} }`;
}

/** The variate, a vector of variates, the arguments, and the functions to leave out. */
const FAMILIES = {
  normal: ["a", "u", "b, s"],
  std_normal: ["a", "u", ""],
  student_t: ["a", "u", "t, b, s"],
  cauchy: ["a", "u", "b, s"],
  double_exponential: ["a", "u", "b, s"],
  logistic: ["a", "u", "b, s"],
  gumbel: ["a", "u", "b, s"],
  skew_normal: ["a", "u", "b, s, p", "rng"],
  exp_mod_normal: ["a", "u", "b, s, t", "rng"],
  skew_double_exponential: ["a", "u", "b, s, p", "rng"],
  lognormal: ["t", "v", "b, s"],
  chi_square: ["t", "v", "s"],
  inv_chi_square: ["t", "v", "s", "rng"],
  scaled_inv_chi_square: ["t", "v", "s, p", "rng"],
  exponential: ["t", "v", "s"],
  gamma: ["t", "v", "s, p"],
  inv_gamma: ["t", "v", "s, p"],
  weibull: ["t", "v", "s, p + 1"],
  frechet: ["t", "v", "s, p", "rng"],
  rayleigh: ["t", "v", "s", "rng"],
  loglogistic: ["t", "v", "s, p", "lcdf lccdf rng"],
  pareto: ["t + 1", "v + 1", "p, s", "rng"],
  pareto_type_2: ["t + 1", "v + 1", "p, s, t", "rng"],
  beta: ["p", "v / 4", "s, t"],
  beta_proportion: ["t / 4", "v / 4", "p, s", "cdf rng"],
  von_mises: ["a", "u", "b, s", "rng"],
  uniform: ["p", "v / 4", "-s, t + 1"],
  bernoulli: ["0", "hit", "p"],
  bernoulli_logit: ["1", "hit", "a", "cdf lcdf lccdf"],
  binomial: ["2", "count", "9, p"],
  binomial_logit: ["2", "count", "9, a", "cdf lcdf lccdf rng"],
  beta_binomial: ["2", "count", "9, s, t"],
  poisson: ["2", "count", "s"],
  poisson_log: ["2", "count", "a", "cdf lcdf lccdf"],
  neg_binomial: ["2", "count", "s, t", "rng"],
  neg_binomial_2: ["2", "count", "s, t"],
  neg_binomial_2_log: ["2", "count", "a, t", "cdf lcdf lccdf"],
};

function callsOf(name) {
  const [one, many, given, without = ""] = FAMILIES[name];
  const kinds = (...all) => all.filter((kind) => !without.split(" ").includes(kind));
  const density = /^\d$/.test(one) ? "lpmf" : "lpdf";
  return {
    terms: kinds(density, "cdf", "lcdf", "lccdf").map((kind) => `${name}_${kind}(${one}${given && " | "}${given})`),
    statements: [`${many} ~ ${name}(${given});`],
    draws: kinds("rng").map(() => `${name}_rng(${given})`),
  };
}

function families(names) {
  const calls = names.map(callsOf);
  const all = (part) => calls.flatMap((each) => each[part]);
  return sweep(all("terms"), { statements: all("statements"), draws: all("draws") });
}

const each = (names, call) => names.split(" ").map(call);

const TERMS = {
  "elementwise functions": [
    ...each(
      "exp exp2 expm1 square cbrt abs sin cos tan atan sinh cosh tanh asinh erf erfc",
      (f) => `${f}(a) + sum(${f}(u))`,
    ),
    ...each(
      "inv_logit log_inv_logit log1m_inv_logit log1p_exp inv_cloglog Phi Phi_approx",
      (f) => `${f}(a) + sum(${f}(u))`,
    ),
    ...each("floor ceil round trunc", (f) => `${f}(a) * sum(${f}(u))`),
    ...each("log log2 log10 log1p sqrt inv inv_sqrt inv_square lgamma tgamma digamma", (f) => `${f}(s) + sum(${f}(v))`),
    ...each("logit log1m asin acos atanh inv_Phi inv_erfc", (f) => `${f}(p) + sum(${f}(v / 4))`),
    ...["acosh(s + 1)", "log1m_exp(-s)", "step(a) * b", "std_normal_qf(p)", "trigamma(s)", "lambert_w0(s)"],
  ],
  "functions of several numbers": [
    ...each(
      "pow fmin fmax fdim fmod hypot atan2 lbeta beta lmultiply log_sum_exp owens_t gamma_p gamma_q",
      (f) => `${f}(s, t)`,
    ),
    ...["log_diff_exp(s + t, a - 2)", "lchoose(s + 3, t)", "fma(a, b, s)", "log_mix(p, a, b)"],
    ...["log_rising_factorial(s, t)", "log_falling_factorial(s + 3, t)", "log_inv_logit_diff(a + s, a)"],
    ...[
      "modified_bessel_first_kind(1, s)",
      "modified_bessel_second_kind(1, s)",
      "log_modified_bessel_first_kind(s, t)",
    ],
    ...["binary_log_loss(1, p)", "a * (pi() + e() + sqrt2() + log2() + log10() + machine_precision())"],
    ...["sum(pow(v, a))", "sum(v .^ u)", "a * (min(count) + max(N, K) + is_nan(not_a_number()))"],
  ],
  "vector functions": [
    ...each("sum prod mean variance sd min max log_sum_exp dot_self", (f) => `${f}(u)`),
    ...each("dot_product squared_distance", (f) => `${f}(u, v)`),
    ...each("softmax log_softmax cumulative_sum reverse sort_asc sort_desc", (f) => `dot_product(${f}(u), v)`),
    ...["head(u, 2)[2]", "tail(u, 2)[1]", "segment(u, 2, 2)[2]", "append_row(u, v)[4]", "append_col(u', a)[4]"],
    ...["to_row_vector(u) * v", "to_array_1d(u)[2]", "append_array({a}, {b, s})[2]", "rep_row_vector(a, K) * v"],
    ...["a * (num_elements(A) + cols(X) + rows(X) + size(u) + dims(X)[2])", "u[sort_indices_desc(X[1])[1]]"],
    ...["a * rank(x, 2)", "linspaced_vector(K, 0, 1)' * u", "one_hot_vector(K, 2)' * u"],
    ...[
      "(ones_vector(K) + zeros_vector(K) + uniform_simplex(K))' * u",
      "(ones_row_vector(K) + zeros_row_vector(K)) * u",
    ],
    ...["a * (zeros_array(2)[1] + ones_array(2)[1] + zeros_int_array(2)[1] + ones_int_array(2)[1])"],
    ...["a * (linspaced_array(K, 0, 1)[2] + linspaced_int_array(K, 1, K)[2] + linspaced_row_vector(K, 0, 1)[2])"],
  ],
  "matrix functions": [
    ...each("log_determinant", (f) => `${f}(S)`),
    ...each("crossprod tcrossprod transpose", (f) => `v' * ${f}(A) * u`),
    ...each("inverse inverse_spd", (f) => `v' * ${f}(S) * u`),
    ...each("quad_form_diag diag_post_multiply", (f) => `v' * ${f}(A, v) * u`),
    ...each(
      "rows_dot_self(A) diagonal(A) col(A,2) row(A,2)' columns_dot_self(A)' eigenvalues_sym(S)",
      (f) => `u' * ${f}`,
    ),
    ...["u' * rows_dot_product(A, S)", "columns_dot_product(A, S) * u", "quad_form_sym(S, u)"],
    ...["v' * (S \\ u)", "(u' / S) * v", "v' * mdivide_left_tri_low(S, u)", "mdivide_right_tri_low(u', S) * v"],
    ...["mdivide_right_spd(u', S) * v", "block(A, 2, 1, 2, 2)[1, 2]", "sub_col(A, 2, 3, 2)[2]"],
    ...["to_matrix(append_row(u, v), 2, K)[1, 2]", "rep_matrix(u, 2)[2, 2]", "append_col(A, u)[2, 4]"],
    ...["v' * matrix_exp(A / 4) * u"],
    ...["abs(eigenvectors_sym(S)[1, 1])"],
  ],
};

const names = Object.keys(FAMILIES);
const groups = Array.from({ length: Math.ceil(names.length / 5) }, (_, i) => names.slice(5 * i, 5 * i + 5));

export const SWEEPS = {
  ...Object.fromEntries(groups.map((group) => [group.join(", "), families(group)])),
  ...Object.fromEntries(Object.entries(TERMS).map(([name, terms]) => [name, sweep(terms)])),
};
