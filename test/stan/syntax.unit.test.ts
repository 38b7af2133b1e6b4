import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { comparedConstants, namedConstants } from "../../compute-node/src/stan/density/constants.ts";
import { declarationsIn } from "../../compute-node/src/stan/syntax/declarations.ts";
import { applyEdits, insert, replace, textOf } from "../../compute-node/src/stan/syntax/edits.ts";
import { scalar } from "../../compute-node/src/stan/syntax/formulas.ts";
import { findMistakes, raggedLiterals } from "../../compute-node/src/stan/syntax/mistakes.ts";
import { parse } from "../../compute-node/src/stan/syntax/parse.ts";
import { findAll, functionsReachedFrom, walk } from "../../compute-node/src/stan/syntax/walk.ts";

const CODE = `functions {
  real twice(real x);
  real twice(real x) { return 2 * x; }
  real mine_lpmf(int k, data array[,] real a, tuple(real, vector) t) { return twice(t.1); }
  tuple(real, real) unused() { return (1, 2i); }
}
data { int<lower=0> N; array[N] int<lower=0, upper=/* most */ 1_000> k; array[2] cov_matrix[N] S, T; }
parameters { vector<offset=1, multiplier=2>[N] b; }
model {
  for (i in 1:N) { real m = b[i]; k[i] ~ mine({{m}}, (m, b[2:])) T[, 5]; }
  profile("x") { real m = 1; if (m > 0) target += m; else reject("no"); }
}
generated quantities { real last = m; }`;

test("reads declarations with their sizes and bounds", () => {
  const [, k, S, T] = declarationsIn(parse(CODE), "data");
  expect(k).toMatchObject({ type: "int", line: 7, sizes: [{ text: "N" }], upper: { value: 1000, text: "1_000" } });
  expect([S, T].map(({ sizes }) => sizes.map(({ text }) => text).join())).toEqual(["2,N,N", "2,N,N"]);
});

test("links each name to the declaration that is in scope", () => {
  const uses = findAll(parse(CODE), "name").filter(({ name }) => name === "m");
  expect(uses.map(({ variable }) => variable?.line)).toEqual([10, 10, 11, 11, undefined]);
  const roles = findAll(parse(CODE), "name").map(({ name, variable }) => [name, variable?.role]);
  expect(Object.fromEntries(roles)).toMatchObject({ x: "argument", N: "global", i: "counter", b: "global" });
});

test("follows a ~ into the program's own functions", () => {
  const tree = parse(CODE);
  expect(functionsReachedFrom(tree.blocks.model).map(({ name }) => name)).toEqual(["mine_lpmf", "twice"]);
  const [{ form, parts }] = findAll(tree, "increment");
  expect([form, parts.length, parts[1].value]).toEqual(["~", 2, 5]);
  expect(textOf(CODE, parts[0])).toBe("k[i] ~ mine({{m}}, (m, b[2:]))");
});

test("makes edits in any order, and drops those inside a replaced span", () => {
  const edits = [
    replace({ start: 2, end: 3 }, "?"),
    replace({ start: 1, end: 4 }, "-"),
    insert(1, "<"),
    insert(4, ">"),
  ];
  expect(applyEdits("abcde", edits)).toBe("a<->e");
});

test("gives every node of the repository's programs a span inside its parent's, and every name a meaning", () => {
  const files = globSync("{examples,test,compute-node}/**/*.stan");
  expect(files.length).toBeGreaterThan(0);
  for (const file of files) {
    for (const { node, parent } of walk(parse(readFileSync(file, "utf8")))) {
      if (parent) expect(parent.node.start <= node.start && node.end <= parent.node.end, file).toBe(true);
      if (node.kind === "name") expect(node.variable ?? node.definitions, `${file} ${node.name}`).toBeDefined();
    }
  }
});

const fixesFor = (code, columns = {}) =>
  findMistakes(parse(code), (name) => columns[name]).map(({ line, fix }) => [line, fix]);

test("gives every piece of old syntax its replacement, all at once", () => {
  const code = `functions { real[] twice(real[,] x) { return x[1]; } }
data { int N; real y[N]; # don't
  int<lower=0, upper=1> z[N, 2]; vector[3] v[N]; }
model { real m; m <- y[1] > 0 ? 1 : 2;
  increment_log_prob(poisson_log(z[1, 1], fabs(m)));
  target += normal_lpdf(y, m, 1) + normal_ccdf_log(1, m, 1) + normal_lpdf(y | m, 1); z[1] ~ poisson_log(m); if (m <-1) m = 0; }`;
  expect(fixesFor(code).map(([line, fix]) => `${line} ${fix.slice(7, -2)}`)).toEqual([
    "1 array[] real",
    "1 array[,] real",
    "2 // don't",
    "2 array[N] real y",
    "3 array[N, 2] int<lower=0, upper=1> z",
    "3 array[N] vector[3] v",
    "4 m = y[1] > 0 ? 1 : 2;",
    "5 target += poisson_log(z[1, 1], fabs(m))",
    "5 poisson_lpmf(z[1, 1] | fabs(m))",
    "5 abs(m)",
    "6 normal_lpdf(y | m, 1)",
    "6 normal_lccdf(1 | m, 1)",
  ]);
});

test("tells an undeclared column from a misspelling and from a variable that is out of scope", () => {
  const code = `parameters { real sigma; } model { real m = 0; mass ~ normal(m, sigm); mass ~ normal(0, 1); }
generated quantities { real k = m; }`;
  expect(fixesFor(code, { mass: "vector[N] mass;" })).toEqual([
    [1, "It is in the dataset: add `vector[N] mass;` to the data block."],
    [1, "Declare it before it is used. Did you mean sigma?"],
    [2, "Its declaration, on line 1, comes later or is local to another block."],
  ]);
});

test("finds a literal whose rows differ in length", () => {
  const linesOf = (value) => raggedLiterals(parse(`model {\n print(${value}); }`)).map(({ line }) => line);
  expect(["[[1, 2], [3]]", "{{1}, {2, 3}}", "[[1, 2], [3, 4]]", "{1, 2}"].map(linesOf)).toEqual([[2], [2], [], []]);
});

test("reads constants by their value, whatever the spelling or the comments", () => {
  const tree = parse("data { real cap; } model { /* 77 */ if (1_000 < -2.5e1 || cap >= 2 * cap) reject(3); }");
  const data = new Map([["cap", scalar(9, false)]]);
  expect(namedConstants(tree, data).sort((a, b) => a - b)).toEqual([-25, 0, 1, 2, 3, 9, 25, 1000]);
  expect(comparedConstants(tree, data)).toEqual([1000, -25, 9, 18]);
});
