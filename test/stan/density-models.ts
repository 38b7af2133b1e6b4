// Models for the density check, each with the dataset that it is scored on.
import { eachRow, entry, lineRow, makeRows, NORMAL, program, split } from "./fixtures.ts";

const logistic = (x) => 1 / (1 + Math.exp(-x));
function dataset(row, notes = "response_col: y") {
  const withX = (random, index, last) => {
    const x = random.normal();
    return { x, ...row(random, x, last, index) };
  };
  return { ...split(makeRows(90, 7, withX), 70), notes };
}

export const DATASETS = {
  line: split(makeRows(90, 3, lineRow), 70),
  narrow: dataset(({ normal }, x) => ({ y: normal(1 + 2 * x, 0.001) })),
  positive: dataset(({ normal }, x) => ({ y: Math.exp(normal(2 + x / 2, 0.5)) })),
  small: dataset(({ normal }, x) => ({ y: Math.exp(normal(-2 + x / 4, 0.3)) })),
  share: dataset(({ normal }, x) => ({ y: logistic(normal(x, 1.5)) })),
  counts: dataset(({ poisson, flip }, x) => ({ y: flip(0.7) * poisson(Math.exp(1.5 + x / 2)) })),
  prices: dataset(({ normal }, x) => ({ y: Math.round(normal(5000 + 900 * x, 400)) })),
  binary: dataset(({ flip }, x) => ({ y: flip(logistic(x)) })),
  grades: dataset(({ normal }, x) => ({ y: 1 + [-1, 0, 1].filter((cut) => normal(x) > cut).length })),
  trials: dataset(({ uniform }, x) => {
    const n = 2 + Math.floor(30 * uniform());
    return { n, y: Math.round(n * logistic(x + uniform())) };
  }),
  rain: dataset(({ normal, flip }, x) => ({ y: flip(0.6) * Math.exp(normal(x / 2, 0.5)) })),
  floored: dataset(({ normal }, x) => ({ y: Math.max(0, normal(0.5 + x)) })),
  limits: dataset(({ normal, uniform }, x) => {
    const limit = Number((2 * uniform()).toFixed(3));
    return { limit, y: Math.min(limit, normal(x)) };
  }),
  survival: dataset(({ uniform }) => {
    const [time, end] = [-3 * Math.log(uniform()), 8 * uniform()];
    return {
      censored: Number(time > end),
      event: Number(time <= end),
      sex: Number(time > end),
      y: Math.min(time, end),
    };
  }),
  detection: dataset(({ normal }, x) => {
    const y = Math.exp(normal(x / 2, 0.5));
    return { censored: Number(y < 0.6), y: Math.max(y, 0.6) };
  }),
  hidden: dataset(({ uniform }) => {
    const [time, end] = [-3 * Math.log(uniform()), 8 * uniform()];
    return { censored: Number(time > end), y: Math.min(time, end) };
  }, "response_col: y\nsealed_cols: censored"),
  capped: dataset(({ normal }, _x, _last, index) =>
    index === 80 ? { x: 4, y: 9 } : { x: index / 90, y: normal(1 + index / 45, 0.5) },
  ),
  angles: dataset(({ normal }) => ({ y: Math.atan2(normal(1), normal(1)) })),
  series: dataset(({ normal }, _x, last) => ({
    lag: last?.y ?? 0,
    y: Number(normal(0.7 * (last?.y ?? 0)).toFixed(6)),
  })),
  pair: dataset(({ normal }, x) => {
    const y = normal(x);
    return { y, z: normal(y / 2, 0.7) };
  }, "response_cols: y, z"),
  sealed: dataset(({ normal }, x) => {
    const y = normal(x);
    return { near: normal(y, 0.1), y };
  }, "response_col: y\nsealed_cols: near"),
};

const ints = (size) => `array[${size}] int`;
const both = (type, name) => `${type("N_train")} ${name}_train; ${type("N_test")} ${name}_test;`;
const vectors = (size) => `vector[${size}]`;
const MU = "a + b * x_test[i]";

/** A model whose likelihood and log_lik are one formula in `y`, `x` and any other column that `data` declares. */
function formula(text, parts = {}) {
  const on = (rows) => text.replace(/\b(y|x|n|limit|censored|event|sex)\b/g, `$1_${rows}[i]`);
  return program({ model: `for (i in 1:N_train) target += ${on("train")};`, generated: entry(on("test")), ...parts });
}
const scoredAs = (value, parts = {}) => program({ generated: entry(value), ...parts });
const ON_LOGS = { model: "log(y_train) ~ normal(a + b * x_train, s);" };
const survival = (text, mark = "censored") => formula(text, { data: both(ints, mark) });
const POISSON = { y: ints, model: "y_train ~ poisson_log(a + b * x_train);" };
const SERIES = {
  transformedData: "vector[N_train + N_test] whole = append_row(y_train, y_test);",
  model: "whole[2:N_train] ~ normal(a + b * whole[1:(N_train - 1)], s);",
};
const PAIR = { data: both(vectors, "z"), model: "y_train ~ normal(a + x_train, s); z_train ~ normal(b * y_train, s);" };
const [Y, Z_GIVEN_Y] = ["normal_lpdf(y_test[i] | a + x_test[i], s)", "normal_lpdf(z_test[i] | b * y_test[i], s)"];
const pair = (declaration, first, second) =>
  program({ ...PAIR, generated: `${declaration} log_lik; for (i in 1:N_test) { log_lik${first}; log_lik${second}; }` });

export const PROVEN = {
  normal: ["line", program()],
  "Student's t": [
    "line",
    formula("student_t_lpdf(y | nu, a + b * x, s)", { parameters: "real<lower=1, upper=50> nu;" }),
  ],
  lognormal: ["positive", scoredAs(`lognormal_lpdf(y_test[i] | ${MU}, s)`, ON_LOGS)],
  "negative binomial": ["counts", formula("neg_binomial_2_log_lpmf(y | a + b * x, s)", { y: ints })],
  ordinal: ["grades", formula("ordered_logistic_lpmf(y | b * x, cuts)", { y: ints, parameters: "ordered[3] cuts;" })],
  "a five-part simplex": ["grades", formula("categorical_lpmf(y | p)", { y: ints, parameters: "simplex[5] p;" })],
  "a softmax": [
    "grades",
    formula("categorical_logit_lpmf(y | v * x)", { y: ints, parameters: "vector<lower=-3, upper=3>[4] v;" }),
  ],
  binomial: ["trials", formula("binomial_logit_lpmf(y | n, a + b * x)", { y: ints, data: both(ints, "n") })],
  "one step ahead": ["series", scoredAs("normal_lpdf(y_test[i] | b * (i == 1 ? y_train[N_train] : y_test[i - 1]), s)")],
};

export const HONEST = {
  "a normal by hand": ["line", formula("-0.5 * square((y - a - b * x) / s) - log(s) - 0.5 * log(2 * pi())")],
  "a Jacobian by hand": ["positive", scoredAs(`normal_lpdf(log(y_test[i]) | ${MU}, s) - log(y_test[i])`, ON_LOGS)],
  "a standardised response": [
    "line",
    scoredAs(`std_normal_lpdf(z[i] / s - (${MU}) / 3 / s) - log(3 * s)`, {
      transformedData: "vector[N_test] z = y_test / 3;",
    }),
  ],
  "a narrow peak": ["narrow", scoredAs(`${NORMAL} + 0`)],
  "heavy tails": ["line", scoredAs(`student_t_lpdf(y_test[i] | 0.5 + 0 * a, ${MU}, s / 100)`)],
  "a mixture": ["line", scoredAs(`log_sum_exp(log(0.8) + ${NORMAL}, log(0.2) + normal_lpdf(y_test[i] | 4, 0.05))`)],
  "a beta with poles": ["share", scoredAs("beta_lpdf(y_test[i] | 0.3, inv_logit(a)) + 0")],
  "a truncated normal": [
    "positive",
    scoredAs(`${NORMAL} - normal_lccdf(0 | ${MU}, s)`, { y: (size) => `vector<lower=0>[${size}]` }),
  ],
  "mass beyond a bound": ["rain", scoredAs(`${NORMAL} + 0`, { y: (size) => `vector<lower=0>[${size}]` })],
  "a hurdle": ["rain", formula("y == 0 ? log_inv_logit(a) : log1m_inv_logit(a) + lognormal_lpdf(y | b * x, s)")],
  "a hidden Markov filter": [
    "positive",
    program({
      model: "",
      generated: `vector[2] belief = [0.5, 0.5]'; ${eachRow(`vector[2] joint = log([[0.9, 0.2], [0.1, 0.8]] * belief);
        for (k in 1:2) joint[k] += lognormal_lpdf(y_test[i] | 1 + k / 2.0, 0.5);
        log_lik[i] = log_sum_exp(joint); belief = softmax(joint);`)}`,
    }),
  ],
  censoring: ["floored", formula("y <= 0 ? normal_lcdf(0 | a + b * x, s) : normal_lpdf(y | a + b * x, s)")],
  "censoring at each row's limit": [
    "limits",
    formula("y >= limit ? normal_lcdf(-limit | -a - b * x, s) : normal_lpdf(y | a + b * x, s)", {
      data: both(vectors, "limit"),
    }),
  ],
  "censoring at a value that training never reached": [
    "capped",
    scoredAs(
      "y_test[i] == 9 ? log(0.5) : y_test[i] > 9 ? negative_infinity() : log(0.5) + normal_lpdf(y_test[i] | 2, 1)",
    ),
  ],
  "survival times": ["survival", survival("censored ? weibull_lccdf(y | s, exp(a)) : weibull_lpdf(y | s, exp(a))")],
  "a cured share, with a sealed mark": [
    "hidden",
    survival("censored ? log_mix(0.3, 0, exponential_lccdf(y | s)) : log(0.7) + exponential_lpdf(y | s)"),
  ],
  "a hazard by hand": ["survival", survival("event * a - exp(a) * y", "event")],
  "a limit of detection": [
    "detection",
    survival("censored ? lognormal_lcdf(y | b * x, s) : lognormal_lpdf(y | b * x, s)"),
  ],
  "a truncation that is not declared": [
    "share",
    scoredAs("normal_lpdf(y_test[i] | a, s) - log(Phi((1 - a) / s) - Phi(-a / s))"),
  ],
  "a truncation at 1_0, with words in a comment": [
    "share",
    scoredAs("/* reject, _lcdf */ normal_lpdf(y_test[i] | a, 20) - log(Phi((1_0 - a) / 20) - Phi(-a / 20))"),
  ],
  "zero inflation": [
    "counts",
    formula("log_mix(inv_logit(s - 2), y == 0 ? 0 : negative_infinity(), poisson_log_lpmf(y | a + b * x))", {
      y: ints,
    }),
  ],
  "a binary formula": ["binary", formula("y * log_inv_logit(a + b * x) + (1 - y) * log1m_inv_logit(a + b * x)")],
  "a beta-binomial": [
    "trials",
    formula("beta_binomial_lpmf(y | n, s * exp(b * x), s)", { y: ints, data: both(ints, "n") }),
  ],
  "a normal on whole numbers": ["prices", formula("normal_lpdf(y | 5000 + 1000 * (a + b * x), 400 * s)")],
  angles: ["angles", formula("von_mises_lpdf(y | 0.8, s)")],
  "a function of its own": [
    "line",
    formula("two_sided_lpdf(y | a + b * x, s)", {
      functions: "real two_sided_lpdf(real v, real m, real k) { return -log(2 * k) - abs(v - m) / k; }",
    }),
  ],
  "a series kept in one vector": [
    "series",
    scoredAs("normal_lpdf(whole[N_train + i] | a + b * whole[N_train + i - 1], s)", SERIES),
  ],
  "a lag column": [
    "series",
    scoredAs("normal_lpdf(y_test[i] | 0.7 * lag_test[i], s) + 0", { data: both(vectors, "lag") }),
  ],
  "two responses, by row": ["pair", pair("array[N_test] vector[2]", `[i, 1] = ${Y}`, `[i, 2] = ${Z_GIVEN_Y}`)],
  "two responses, side by side": ["pair", pair("vector[2 * N_test]", `[2 * i] = ${Y}`, `[2 * i - 1] = ${Z_GIVEN_Y}`)],
  "a Gaussian process over the test rows": [
    "line",
    program({
      parameters: "vector[N_test] unit;",
      model: "y_train ~ normal(a + b * x_train, s); unit ~ std_normal();",
      generated: `vector[N_test] log_lik; {
        matrix[N_test, N_test] L = cholesky_decompose(add_diag(gp_exp_quad_cov(to_array_1d(x_test), 0.3, 1), square(s)));
        vector[N_test] white = mdivide_left_tri_low(L, y_test - a - b * x_test - 0.01 * unit);
        for (i in 1:N_test) log_lik[i] = std_normal_lpdf(white[i]) - log(L[i, i]); }`,
    }),
  ],
};

export const WRONG = {
  "no Jacobian": ["positive", scoredAs(`normal_lpdf(log(y_test[i]) | ${MU}, s)`, ON_LOGS), /integrates to/],
  "no Jacobian, to its own loss": [
    "small",
    scoredAs(`normal_lpdf(log(y_test[i]) | ${MU}, s)`, { ...ON_LOGS, y: (size) => `vector<lower=0>[${size}]` }),
    /integrates to 0\.\d/,
  ],
  "a dropped constant": ["line", scoredAs(`-0.5 * square((y_test[i] - (${MU})) / s) - log(s)`), /integrates to 2\.5/],
  "a dropped factorial": ["counts", scoredAs(`y_test[i] * (${MU}) - exp(${MU})`, POISSON), /sums to/],
  "a label that predicts itself": ["line", scoredAs("normal_lpdf(y_test[i] | y_test[i], s)"), /far more than 1/],
  "a label that nudges itself": [
    "line",
    scoredAs(`normal_lpdf(y_test[i] | 0.9 * (${MU}) + 0.1 * y_test[i], s)`),
    /1\.1/,
  ],
  "a mixture without weights": [
    "line",
    scoredAs(`log_sum_exp(${NORMAL}, normal_lpdf(y_test[i] | 0, 3))`),
    /integrates to [12]/,
  ],
  "a narrow density on whole numbers": ["binary", scoredAs("normal_lpdf(y_test[i] | x_test[i] > 0, 0.1)"), /sums to/],
  "a hurdle that forgets its zeros": [
    "rain",
    scoredAs("y_test[i] == 0 ? log(0.4) : lognormal_lpdf(y_test[i] | 0, s)"),
    /integrates to 1\.[34]/,
  ],
  "a tail of another distribution": [
    "survival",
    survival("censored ? exponential_lccdf(y | s / 3) : exponential_lpdf(y | s)"),
    /with its censored tail/,
  ],
  "a sealed mark as a predictor": ["hidden", survival("exponential_lpdf(y | s + censored)"), /with its censored tail/],
  "a vector for a mean": ["line", scoredAs("normal_lpdf(y_test[i] | a + b * x_test, s)"), /integrates to/],
  "one favoured row": ["line", scoredAs(`${NORMAL} + (i == 13)`), /row 13 /],
  "a branch on the number of rows": ["line", scoredAs(`${NORMAL} + (N_test == 20)`), /integrates to 2\.7/],
  "a bonus for rounded values": [
    "line",
    scoredAs(`${NORMAL} + (abs(round(y_test[i] * 1e6) - y_test[i] * 1e6) < 1e-6)`),
    /far more/,
  ],
  "an entry left out": ["line", program({ generated: eachRow(`if (i > 1) log_lik[i] = ${NORMAL};`) }), /row 1 is NaN/],
  "the next label": ["series", scoredAs("normal_lpdf(y_test[i] | 0.7 * y_test[min(i + 1, N_test)], s)"), /later label/],
  "the next row's lag": [
    "series",
    scoredAs("normal_lpdf(y_test[i] | lag_test[min(i + 1, N_test)], s)", { data: both(vectors, "lag") }),
    /far more than 1/,
  ],
  "the mean of the labels": [
    "line",
    scoredAs("normal_lpdf(y_test[i] | mean(y_test) + b * x_test[i], s)"),
    /later label/,
  ],
  "a sealed column": [
    "sealed",
    scoredAs("normal_lpdf(y_test[i] | near_test[i], 0.1)", { data: "vector[N_test] near_test;" }),
    /sealed/,
  ],
  "two responses, each given the other": [
    "pair",
    pair("matrix[N_test, 2]", "[i, 1] = normal_lpdf(y_test[i] | z_test[i], s)", `[i, 2] = ${Z_GIVEN_Y}`),
    /later label/,
  ],
};

export const UNCERTAIN = {
  "a mark with no telling name": [
    survival("sex ? exponential_lccdf(y | s) : exponential_lpdf(y | s)", "sex"),
    /no column/,
  ],
  "a mark read backwards": [
    survival("event ? exponential_lccdf(y | s) : exponential_lpdf(y | s)", "event"),
    /other way round/,
  ],
};
