import { describe, expect, test } from "vitest";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
import { findCensoring } from "../../compute-node/src/workflow/checks/censored-rows.ts";
import { findTerms, SWITCH, withSwitch } from "../../compute-node/src/workflow/checks/terms.ts";
import { withDrawsAsLogLik } from "../../compute-node/src/workflow/checks/test-replicates.ts";

const program = (model: string, generated = "") =>
  parse(`data { int N; vector[N] x, y; array[N] int g, event; real s, U; }
    transformed data { vector[N] log_y = log(y); }
    parameters { real a, tau, sigma; vector[N] b, z; }
    transformed parameters { vector[N] u = a + tau * z; }
    model { ${model} }
    generated quantities { ${generated} }`);

describe("the role of a term", () => {
  test.each([
    ["a ~ normal(mean(y), s) T[0, ];", "prior"],
    ["b ~ std_normal(); y ~ normal(x .* b, sigma);", "prior likelihood"],
    ["z ~ std_normal(); b ~ normal(a, tau);", "population population"],
    ["a ~ normal(0, sigma); log(tau) ~ normal(0, 1); target += -log(sigma);", "prior prior prior"],
    ["for (n in 1:N) if (y[n] == 0) target += log(tau); target += U * log1m(tau);", "likelihood likelihood"],
    ["log_y ~ normal(a, 1); x ~ normal(b, s);", "likelihood likelihood"],
    ["vector[N] e = (y - a) / sigma; e ~ std_normal();", "likelihood"],
    ["b ./ x ~ normal(0, 2); y ~ normal(a, 1);", "prior likelihood"],
    ["target += normal_lpdf(a | 0, 1) + normal_lpdf(y | a, 1);", "prior likelihood"],
    ["target += normal_lpdf(tau | 0, 1) - normal_lccdf(0 | 0, 1);", "prior"],
    ["for (n in 1:N) { real lp = normal_lpdf(y[n] | a, 1); target += log_sum_exp(lp, 0); }", "likelihood"],
    [
      "for (n in 1:N) if (event[n]) target += -a * y[n]; else target += normal_lccdf(U | a, 1);",
      "likelihood likelihood",
    ],
    ["real lprior = normal_lpdf(a | 0, 1); target += lprior; tau ~ normal(0, 1);", "prior population"],
  ])("%s", (model, roles) => {
    expect(findTerms(program(model), ["y"]).map(({ role }) => role)).toEqual(roles.split(" "));
  });

  test("a switched program keeps each else with its if, and gains a data block", () => {
    const tree = parse("parameters { real a; } model { if (a > 0) a ~ normal(0, 1); else a ~ normal(0, 2); }");
    const switched = parse(withSwitch(tree, findTerms(tree, []), () => 1));
    expect(switched.blocks.model?.statements).toMatchObject([{ branches: [{ kind: "block" }, { kind: "block" }] }]);
    expect(switched.blocks.data?.statements).toMatchObject([{ variables: [{ name: SWITCH }] }]);
  });
});

describe("censored rows", () => {
  const json = { y: [1, 5, 2], g: [0, 1, -1], event: [1, 0, 1], U: 5 };
  const numbers = (name) =>
    json[name] && { dims: json[name].length ? [3] : [], values: Float64Array.from([json[name]].flat()), isInt: true };
  const [density, tail] = ["normal_lpdf(y[n] | a, 1)", "normal_lccdf(y[n] | a, 1)"];
  test.each([
    [`if (event[n] == 1) y[n] ~ normal(a, 1); else target += ${tail};`, [0, 1, 0]],
    [`target += !event[n] ? ${tail} : ${density};`, [0, 1, 0]],
    [`target += event[n] * ${density} + (1 - event[n]) * ${tail};`, [0, 1, 0]],
    [`if (y[n] >= U) target += normal_lccdf(U | a, 1); else target += ${density};`, [0, 1, 0]],
    [
      `if (g[n] == 0) target += ${density}; else if (g[n] == 1) target += ${tail}; else target += normal_lcdf(y[n] | a, 1);`,
      [0, 1, -1],
    ],
    ["target += event[n] * a - exp(a) * y[n];", [0, 1, 0]],
    [`if (g[n] == 1) target += ${density} - normal_lccdf(0 | a, 1);`, undefined],
    ["y[n] ~ normal(a * event[n], 1);", undefined],
  ])("%s", (statement, sides) => {
    const observed = { name: "y", values: Float64Array.from(json.y) };
    const found = findCensoring(program(`for (n in 1:N) ${statement}`), { json, numbers }, observed, []);
    expect(found && [...found.sides]).toEqual(sides);
  });
});

test("log_lik becomes a replicate only where it is a plain density of the label", () => {
  const rewritten = (entry) => withDrawsAsLogLik(program("", `vector[N] log_lik; log_lik[1] = ${entry};`), ["y"]);
  expect(rewritten("g[1] ? gamma_lpdf(y[1] | a, 2) : gamma_lccdf(y[1] | a, 2)")).toContain(
    "g[1] ? gamma_rng(a,2) : gamma_rng(a,2)",
  );
  expect(rewritten("normal_lpdf(log(y[1]) | a, 1) - log(y[1])")).toBeUndefined();
});
