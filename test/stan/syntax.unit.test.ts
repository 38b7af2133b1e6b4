import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { declarationsIn } from "../../compute-node/src/stan/syntax/declarations.ts";
import { applyEdits, insert, replace, textOf } from "../../compute-node/src/stan/syntax/edits.ts";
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
  const [{ form, truncation, parts }] = findAll(tree, "increment");
  expect([form, truncation.lower, truncation.upper.value]).toEqual(["~", undefined, 5]);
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
