import * as fc from "fast-check";
import { expect, test } from "vitest";
import { analyseFlow } from "../../compute-node/src/stan/flow/analyse.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
import { toProgram } from "../../compute-node/src/stan/syntax/program.ts";
import { tokenize } from "../../compute-node/src/stan/syntax/tokens.ts";
import { eachRow, entry, NORMAL, program } from "./fixtures.ts";

const slot = (variable, label) => ({ variable, label, declaration: { sizes: [{}] } });
const SLOTS = [
  slot("y_test", { kind: "response" }),
  slot("lag_test", { kind: "lag", shift: 1 }),
  slot("lead_test", { kind: "lag", shift: -1 }),
];
const MORE_DATA = "vector[N_test] lag_test, lead_test; matrix[N_test, 2] X; array[N_test] int g; vector[2] w;";

const flowOfCode = (code) => analyseFlow(toProgram(code, { functions: ["rep_vector"] }), SLOTS, ["y"]);
const flowOf = (parts) => flowOfCode(program({ data: MORE_DATA, ...parts }));
const about = (mean) => entry(`normal_lpdf(y_test[i] | ${mean}, s)`);

test.each([
  ["a regression", entry(NORMAL)],
  ["a row of a matrix", about("X[i] * w + dot_product(X[i, :], w) + (X * w)[i] + w[g[i]] + exp(-a)^2")],
  ["a mixture", entry(`log_mix(inv_logit(a), ${NORMAL}, student_t_lpdf(y_test[i] | s, 0, 1))`)],
  [
    "a branch on a feature",
    eachRow(`if (g[i] == 1) log_lik[i] = ${NORMAL}; else log_lik[i] = cauchy_lpdf(y_test[i] | a, s);`),
  ],
  ["the label before", about("i == 1 ? y_train[N_train] : y_test[i - 1]")],
  ["a lag column", about("lag_test[i]")],
  [
    "a carried state",
    `real last = 0; ${eachRow("log_lik[i] = normal_lpdf(y_test[i] | last, s); last = b * last + y_test[i];")}`,
  ],
  [
    "several lags",
    eachRow("real mu = a; for (k in 1:2) mu += w[k] * y_test[i - k]; log_lik[i] = normal_lpdf(y_test[i] | mu, s);"),
  ],
  ["a random effect", about("normal_rng(a, s)")],
  ["a size", about("size(y_test)")],
])("proves %s", (_name, generated) => {
  expect(flowOf({ generated }).proof).toBeDefined();
});

test.each([
  ["its own label", about("y_test[i]")],
  ["the next label", about("y_test[i + 1]")],
  ["a lag of no rows", about("y_test[i - 0]")],
  ["a negative lag", eachRow("for (k in -1:-1) log_lik[i] = normal_lpdf(y_test[i] | y_test[i - k], s);")],
  ["a lead column", about("lead_test[i]")],
  ["the next lag", about("lag_test[i + 1]")],
  ["all labels", about("mean(y_test)")],
  ["a label as an index", about("w[1 + (y_test[i] > 0)]")],
  [
    "a state updated first",
    `real last = 0; ${eachRow("last = y_test[i]; log_lik[i] = normal_lpdf(y_test[i] | last, s);")}`,
  ],
  ["a state from an earlier loop", `vector[N_test] m; for (i in 2:N_test) m[i - 1] = y_test[i - 1]; ${about("m[i]")}`],
  [
    "a second sweep",
    `real m = 0; vector[N_test] log_lik; for (pass in w) for (i in 1:N_test) { log_lik[i] = normal_lpdf(y_test[i] | m, s); m = y_test[i]; }`,
  ],
  [
    "a branch on the label",
    eachRow(`if (y_test[i] > 0) log_lik[i] = ${NORMAL}; else log_lik[i] = normal_lpdf(y_test[i] | -1, s);`),
  ],
  [
    "a skip on the label",
    eachRow(`log_lik[i] = ${NORMAL}; if (y_test[i] > 0) continue; log_lik[i] = normal_lpdf(y_test[i] | -1, s);`),
  ],
  [
    "a count of steps",
    eachRow("real m = 0; while (m < y_test[i]) m += 0.1; log_lik[i] = normal_lpdf(y_test[i] | m, s);"),
  ],
  [
    "a size from the label",
    eachRow("vector[1 + (y_test[i] > 0)] v; log_lik[i] = normal_lpdf(y_test[i] | size(v), s);"),
  ],
  [
    "the generator's state",
    eachRow(
      `if (y_test[i] > 0) { real u = normal_rng(0, 1); } real m = normal_rng(0, 1); log_lik[i] = normal_lpdf(y_test[i] | m, s);`,
    ),
  ],
  ["a tuple", eachRow("real m; real k; (m, k) = (y_test[i], 1); log_lik[i] = normal_lpdf(y_test[i] | m, s);")],
  ["a vector argument", about("a + b * x_test")],
  ["an empty argument", about("rep_vector(0, 0)")],
  ["a slice", about("w[1:g[i]]")],
  ["an addition", eachRow(`log_lik[i] = ${NORMAL}; log_lik[i] += 1;`)],
  ["a later overwrite", `${entry(NORMAL)} log_lik[3] = 0;`],
  ["a default", `vector[N_test] log_lik = rep_vector(9, N_test); for (i in 1:2) log_lik[i] = ${NORMAL};`],
  ["another row's label", entry("normal_lpdf(y_test[1] | a, s)")],
  ["enormous degrees of freedom", entry("student_t_lpdf(y_test[i] | 1e17, a, s)")],
])("does not prove %s", (_name, generated) => {
  expect(flowOf({ generated }).proof).toBeUndefined();
});

test.each(["real normal_lpdf(real y, real m, int s) { return 9; }", "real rep_vector(real a, real b) { return a; }"])(
  "does not trust a library name that is overloaded by %s",
  (functions) => {
    expect(
      flowOf({ functions, generated: about(functions.includes("rep_") ? "rep_vector(a, 0)" : "a") }).proof,
    ).toBeUndefined();
  },
);

test.each([
  [{ model: "a ~ normal(y_test, 1);" }],
  [{ model: "a ~ normal(0, 1) T[y_test[1], ];" }],
  [{ transformedData: "real m = 0; if (y_test[1] > 1e6) m = 1;", model: "target += m * a;" }],
  [{ parameters: "real<lower=max(y_test)> z;" }],
  [{ functions: "void add_lp(real x) { target += x; }", model: "add_lp(a * y_test[1]);" }],
  [{ transformedParameters: "vector<lower=0>[N_test] z = y_test - a;" }],
])("sees the labels reach the sampler in %j", (parts) => {
  expect(flowOf(parts).mayAffectPosterior).toBe(true);
});

test("cuts out what reads the labels, and keeps the rest where it was", () => {
  const parts = {
    transformedData: 'vector[N_test] z = y_test - 1; real k = 2; print("z", z);',
    generated: `vector[N_test] y_rep, other; real<lower=0> worst; real twice = k * a; worst = max(z);
      ${eachRow(`real mu = a; y_rep[i] = normal_rng(mu, s); log_lik[i] = ${NORMAL};`)}`,
  };
  const { withheld, mayAffectPosterior, mayPrint, blind } = flowOf(parts);
  expect({ withheld, mayAffectPosterior, mayPrint }).toEqual({
    withheld: ["worst", "log_lik"],
    mayAffectPosterior: false,
    mayPrint: true,
  });
  expect(blind.code.slice(blind.code.indexOf("transformed data"))).not.toMatch(/y_test|\bz\b|worst|log_lik|print/);
  expect(blind.code.indexOf("y_rep[i]")).toBe(program({ data: MORE_DATA, ...parts }).indexOf("y_rep[i]"));
  expect(Object.keys(blind.generatedQuantities)).toEqual(["y_rep", "other", "twice"]);
});

test("assumes the worst of a program that is too deep or too long to follow", () => {
  const nested = Array.from({ length: 60 }, (_, k) => `for (i${k} in w) { real v${k} = 0; `).join("");
  const closed = Array.from({ length: 60 }, (_, k) => `v${59 - k} = y_test[1]; }`).join("");
  for (const model of [`target += ${"a + ".repeat(50_000)}1;`, nested + closed]) {
    expect(flowOf({ model })).toMatchObject({ mayAffectPosterior: true, withheld: ["log_lik"] });
  }
});

test("follows any mangled program that still parses", () => {
  const tokens = tokenize(program({ data: MORE_DATA })).map(({ text }) => text);
  const edit = fc.tuple(fc.nat(tokens.length - 1), fc.constantFrom("", ...tokens));
  const property = fc.property(fc.array(edit, { maxLength: 4 }), (edits) => {
    const code = edits.reduce((all, [at, text]) => all.with(at, text), tokens).join(" ");
    try {
      parse(code);
    } catch (error) {
      return error.code === "stan_syntax_error";
    }
    return flowOfCode(code).blind.code.length === code.length;
  });
  return fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each(["y_new, log_lik, twin = x_test", "log_lik, y_new, twin = x_test", "y_new, twin = x_test,\nlog_lik"])(
  "only log_lik is cut from the declaration of %j",
  (names) => {
    const generated = `vector[N_test] ${names};
      for (i in 1:N_test) { log_lik[i] = ${NORMAL}; y_new[i] = normal_rng(a, s); }`;
    const { withheld, blind } = flowOf({ generated });
    expect(withheld).toEqual(["log_lik"]);
    expect(Object.keys(blind.generatedQuantities)).toEqual(["y_new", "twin"]);
    expect(blind.code).toHaveLength(program({ data: MORE_DATA, generated }).length);
  },
);
